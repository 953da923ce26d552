import type { EventName } from "../../contract/events.ts";
import type { State } from "../../contract/state.ts";
import { realPath } from "../../lib/fs/real-path.ts";
import { uncommittedIn } from "../../lib/git/git.ts";
import { resolvePath, slashed } from "../../lib/paths.ts";
import type { Call } from "../../sdk/call.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { stateOf } from "../../store/state.ts";
import { changedBetween, isFollowed, type Moment, now } from "../timeline/api.ts";

export type Context = FeatureContext<EventName> & { call?: Call; calls?: Call[] };

/** Subagents work within the turn of their session. */
const turnState = ({ dirs, session, root }: Context): State =>
  stateOf(dirs, ["commands.turn", session.host, session.id, root]);

/** A turn that never reached its stop, as after an interrupt, goes on with the next prompt. */
export async function startTurn(context: Context): Promise<void> {
  const state = turnState(context);
  if (isFollowed(context) && (await state.get("start")) === undefined) await state.set("start", await now(context));
}

export const endTurn = (context: Context): Promise<void> => turnState(context).set("start", undefined);

/** In a worktree that was entered after the prompt, or that the timeline does not follow, that is whatever is not committed. */
export async function changedInTurn(context: Context): Promise<string[]> {
  const { root, project, env, signal } = context;
  const start = isFollowed(context) ? await turnState(context).get<Moment>("start") : undefined;
  if (start === undefined) return project.repo ? uncommittedIn({ cwd: root, env, signal }) : [];
  return (await changedBetween(context, start)).flatMap(({ path, ignored }) =>
    ignored ? [] : resolvePath(root, path),
  );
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
