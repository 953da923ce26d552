import { relative } from "node:path";
import { endTurn, tellUser } from "../../../contract/answers.ts";
import { statOf } from "../../../lib/fs/files.ts";
import { realPath } from "../../../lib/fs/real-path.ts";
import { isAbsolutePath, pathWithin } from "../../../lib/paths.ts";
import { clip, visible } from "../../../lib/text/text.ts";
import type { Call } from "../../../sdk/call.ts";
import type { FeatureContext } from "../../../sdk/feature.ts";
import type { Reply } from "../../../sdk/hook.ts";
import { namedWritesBy } from "../../timeline/api.ts";
import { maxFilesOf } from "./limit.ts";
import { readMark, writeMark } from "./mark.ts";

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

const filesAmong = (paths: string[]): string[] =>
  [...new Set(paths.map((path) => realPath(path)))].filter((path) => !statOf(path)?.isDirectory());

function stopTurn({ root, session }: Context, files: string[], limit: number, isExact: boolean): Reply<"PreToolUse"> {
  const some = files.slice(0, 3).map((path) => visible(clip(relative(root, path), 100)));
  const reason = `Tenterhook ended the turn: one batch of tool calls wrote ${files.length} files (${some.join(", ")}${files.length > 3 ? ", …" : ""})${isExact ? "" : " or more"}, and the limit is ${limit}. The files are written. Review them, then tell the agent to go on, or raise batch.maxFiles.`;
  // A terminal shows the reason. A headless run's output leaves it out.
  return [endTurn(reason, "batch.max-files"), session.attended ? undefined : tellUser(reason)];
}

const writesSince = (
  context: FeatureContext<"PreToolUse" | "PostToolBatch">,
  since: number,
): ReturnType<typeof namedWritesBy> => {
  const { host, id, agent } = context.session;
  return namedWritesBy(context, { host, session: id, agent: agent?.id ?? "" }, since);
};

/** The agent's next write begins a new count. */
export async function endBatch(context: FeatureContext<"PostToolBatch">): Promise<void> {
  const { since } = readMark(context);
  writeMark(context, { since: (await writesSince(context, since)).at(-1)?.moment ?? since });
}

async function countWith(context: Context, own: string[], limit: number): Promise<Reply<"PreToolUse">> {
  const { call: current, root } = context;
  const mark = readMark(context);
  const all = mark.ended ? undefined : await writesSince(context, mark.since);
  if (!all || new Set([...all.map(({ path }) => path), ...own]).size <= limit) return undefined;

  // Only past the limit is it worth finding out which of the writes are of this batch.
  const batch = await context.callsInBatch();
  const ids = (batch ?? []).map(({ id }) => id);
  // PostToolBatch moves the mark, so where it is registered, all that follows the mark is of this batch.
  const isOneBatch = !batch && (await context.isRegistered("PostToolBatch"));
  const isOfBatch = ({ call }: { call: string }): boolean => isOneBatch || ids.includes(call);
  const files = filesAmong([...all.filter(isOfBatch).map(({ path }) => path), ...own]);
  const ended = files.length > limit;
  writeMark(context, { since: all.findLast((write) => !isOfBatch(write))?.moment ?? mark.since, ended });
  if (!ended) return undefined;
  // The host runs the rest of the batch before it ends the turn.
  const rest = batch?.slice(ids.indexOf(current.id) + 1).flatMap((call) => writtenBy(call, root)) ?? [];
  return stopTurn(context, filesAmong([...files, ...rest]), limit, batch !== undefined);
}

export function countWrites(context: Context): Promise<Reply<"PreToolUse">> | undefined {
  const limit = maxFilesOf(context.policy);
  const own = Number.isFinite(limit) ? writtenBy(context.call, context.root) : [];
  if (!own.length) return undefined;
  context.requestBatch();
  return countWith(context, own, limit);
}
