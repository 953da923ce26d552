import { relative } from "node:path";
import { endTurn, tellUser } from "../../../contract/answers.ts";
import { stampOf, statOf } from "../../../lib/fs/files.ts";
import { isAbsolutePath, pathWithin } from "../../../lib/paths.ts";
import { clip, visible } from "../../../lib/text/text.ts";
import type { Call } from "../../../sdk/call.ts";
import type { FeatureContext } from "../../../sdk/feature.ts";
import type { Reply } from "../../../sdk/hook.ts";
import { maxFilesOf } from "./limit.ts";
import { readTally, type Tally, writeTally } from "./tally.ts";

type Context = FeatureContext<"PreToolUse">;

/** For a shell line, the project's files that it names as written. What a program writes by itself is not seen. */
function writtenBy(call: Call, root: string): string[] {
  if (call.kind === "write") return call.paths;
  if (call.kind !== "shell") return [];
  return call.analysis.effects.flatMap((effect) =>
    effect.kind === "write" && effect.how !== "mode" && isAbsolutePath(effect.path) && pathWithin(root, effect.path)
      ? effect.path
      : [],
  );
}

const filesAmong = (paths: string[]): string[] => [...new Set(paths)].filter((path) => !statOf(path)?.isDirectory());

function stopTurn({ root, session }: Context, files: string[], limit: number, isExact: boolean): Reply<"PreToolUse"> {
  const some = files.slice(0, 3).map((path) => visible(clip(relative(root, path), 100)));
  const reason = `Tenterhook ended the turn: one batch of tool calls wrote ${files.length} files (${some.join(", ")}${files.length > 3 ? ", …" : ""})${isExact ? "" : " or more"}, and the limit is ${limit}. The files are written. Review them, then tell the agent to go on, or raise batch.maxFiles.`;
  // A terminal shows the reason. A headless run's output leaves it out.
  return [endTurn(reason, "batch.max-files"), session.attended ? undefined : tellUser(reason)];
}

/** Cuts a tally that has passed the limit down to the current batch, and ends the turn if it is still over. */
async function checkBatch(context: Context, all: Tally["writes"], limit: number): Promise<Reply<"PreToolUse">> {
  const { call: current, root } = context;
  const batch = await context.callsInBatch();
  const ids = (batch ?? []).map(({ id }) => id);
  // PostToolBatch clears the tally, so where it is registered, all of the tally is of this batch.
  const isOneBatch = !batch && (await context.isRegistered("PostToolBatch"));
  const writes = isOneBatch ? all : all.filter(({ call }) => ids.includes(call));
  // A call that the person refused has left its file as it was.
  const done = writes.filter(({ path, call, before }) => call === current.id || stampOf(path) !== before);
  const files = filesAmong(done.map(({ path }) => path));
  const ended = files.length > limit;
  writeTally(context, { writes, ended });
  if (!ended) return undefined;
  // The host runs the rest of the batch before it ends the turn.
  const rest = batch?.slice(ids.indexOf(current.id) + 1).flatMap((call) => writtenBy(call, root)) ?? [];
  return stopTurn(context, filesAmong([...files, ...rest]), limit, batch !== undefined);
}

export function countWrites(context: Context): Reply<"PreToolUse"> | Promise<Reply<"PreToolUse">> {
  const { call, root, policy } = context;
  const limit = maxFilesOf(policy);
  const paths = new Set(Number.isFinite(limit) ? writtenBy(call, root) : []);
  if (!paths.size) return undefined;
  context.requestBatch();
  const tally = readTally(context);
  if (tally.ended) return undefined;
  const writes = [
    ...tally.writes.filter(({ path }) => !paths.has(path)),
    ...[...paths].map((path) => ({ path, call: call.id, before: stampOf(path) })),
  ];
  if (writes.length > limit) return checkBatch(context, writes, limit);
  writeTally(context, { writes });
  return undefined;
}
