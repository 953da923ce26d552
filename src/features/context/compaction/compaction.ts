import { constants } from "node:fs";
import { chmod, copyFile, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Answer, block } from "../../../contract/answers.ts";
import { Failure, messageOf } from "../../../lib/errors.ts";
import { makePrivateDir, statOf } from "../../../lib/fs/files.ts";
import { failureOf, runScript } from "../../../lib/process/script.ts";
import type { FeatureContext } from "../../../sdk/feature.ts";
import { tellLater } from "../../messages/api.ts";
import type { Condition } from "./config.ts";

type Context = FeatureContext<"PreCompact">;

const kept = { count: 20, bytes: 2 * 2 ** 30 };

/** One that cannot be checked does not hold: a session that can never be compacted is a locked one. */
async function holds({ name, exists, run = "" }: Condition, context: Context): Promise<boolean> {
  const { root, env, signal } = context;
  if (exists) return statOf(resolve(root, exists)) !== undefined;
  const result = await runScript(run, [], { cwd: root, env, signal, timeoutMs: 20_000 });
  if (result.code === null || result.code >= 126) {
    await tellLater(
      context,
      `the check for "${name}" ${failureOf({ ...result, stdout: "", stderr: "" })}, so compaction went ahead.`,
    );
  }
  return result.code === 0;
}

export async function refusals(context: Context): Promise<(Answer<"block"> | undefined)[]> {
  const { config, event } = context;
  const conditions = config.compaction?.refuseWhile?.filter(({ trigger = event.trigger }) => trigger === event.trigger);
  return Promise.all(
    (conditions ?? []).map(async (condition) =>
      (await holds(condition, context))
        ? block(`The conversation is not compacted while this holds: ${condition.name}.`, "compaction.refused")
        : undefined,
    ),
  );
}

async function prune(folder: string, newest: string): Promise<void> {
  const others = (await readdir(folder)).map((name) => join(folder, name)).filter((file) => file !== newest);
  let bytes = 0;
  for (const [index, file] of [newest, ...others.sort().reverse()].entries()) {
    bytes += statOf(file)?.size ?? 0;
    if (index >= kept.count || bytes > kept.bytes) await rm(file, { force: true });
  }
}

async function copyTranscript({ dirs, event, session }: Context): Promise<string> {
  const stats = statOf(event.transcript_path);
  if (!stats?.isFile()) throw new Failure("the host has written none");
  if (stats.size > kept.bytes) throw new Failure("it is over the limit of 2 GiB");
  const folder = join(dirs.state, "transcripts");
  const time = new Date().toISOString().replace(/[-:.]/g, "");
  const copy = join(folder, `${time}-${session.id.replace(/[^\w-]/g, "_").slice(0, 100)}.jsonl`);
  makePrivateDir(folder);
  await copyFile(event.transcript_path, copy, constants.COPYFILE_FICLONE);
  await chmod(copy, 0o600);
  await prune(folder, copy);
  return copy;
}

export async function keepTranscript(context: Context): Promise<void> {
  const news = await copyTranscript(context).then(
    (copy) => `the transcript from before this compaction is kept in ${copy}`,
    (error: unknown) => `the transcript was not kept: ${messageOf(error)}.`,
  );
  await tellLater(context, news);
}
