import { join } from "node:path";
import type { EventName } from "../../contract/events.ts";
import { realPath } from "../../lib/fs/real-path.ts";
import { changedFiles, readTree, type Tree, type TreeOptions, treeAt } from "../../lib/git/tree.ts";
import { slashed } from "../../lib/paths.ts";
import type { Call } from "../../sdk/call.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { type State, stateOf } from "../../store/state.ts";

export type Context = FeatureContext<EventName> & { call?: Call; calls?: Call[] };

/** Subagents work within the turn of their session. */
const turnState = ({ dirs, session, root }: Context): State =>
  stateOf(dirs, ["commands.turn", session.host, session.id, root]);

const treeOptions = ({ root, env, signal }: Context): TreeOptions => ({ cwd: root, env, signal });

/** A turn that never reached its stop, as after an interrupt, goes on with the next prompt. */
export async function startTurn(context: Context): Promise<void> {
  const state = turnState(context);
  if (!(await state.get("tree"))) await state.set("tree", await readTree(treeOptions(context)));
}

export const endTurn = (context: Context): Promise<void> => turnState(context).set("tree", undefined);

/** In a worktree that was entered after the prompt, that is whatever is not committed. */
export async function changedInTurn(context: Context): Promise<string[]> {
  const options = treeOptions(context);
  const start = await turnState(context).get<Tree>("tree");
  const now = await readTree(options, start);
  const changed = await changedFiles(start ?? (await treeAt(now.head, options)), now, options);
  return changed.map((path) => join(context.root, path));
}

function pathsOf(call: Call, edits: boolean): string[] {
  if (call.kind === "write" || (call.kind === "read" && !edits)) return call.paths;
  if (call.kind !== "shell") return [];
  const written = call.analysis.effects.flatMap(({ kind, ...effect }) =>
    (kind === "write" || kind === "delete") && "path" in effect ? [effect.path] : [],
  );
  return written.filter((path) => !path.includes("⟦") && !path.startsWith("/dev/"));
}

/** The files that the event itself names. The project's top has its symlinks resolved, so their folders must too. */
export function namedBy({ event, call, calls }: Context): string[] {
  const own = "file_path" in event && event.file_path ? [event.file_path] : [];
  const paths = call ? pathsOf(call, false) : (calls?.flatMap((each) => pathsOf(each, true)) ?? own);
  return [...new Set(paths.map((path) => realPath(slashed(path), { keepLink: true })))];
}
