import { formatDuration } from "../../lib/text/duration.ts";
import { clip, namesOutOf, oneLine, visible } from "../../lib/text/text.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { openTables } from "../../store/tables.ts";
import { describeGateState, listGateStates, receiptTables } from "../gates/table.ts";
import { sessionsIn, sessionTables } from "../status/table.ts";
import { lastSessionIn } from "../timeline/api.ts";

const recentMs = 14 * 86_400_000;
const filesNamed = 5;

export interface Handover {
  line: string;
  files: string[];
}

/** What the last session that changed this worktree left behind. `current` is the session that asks. */
export async function handover(workspace: Workspace, current?: string): Promise<Handover | undefined> {
  const { dirs, project } = workspace;
  const since = Date.now() - recentMs;
  const changed = await lastSessionIn(workspace);
  const filter = { project: project.root, session: changed?.session, machine: "", since, limit: 1 };
  const [state] = await listGateStates(await openTables(dirs, receiptTables), filter);
  // A session that the timeline did not see, as before an upgrade, has its files in the gates' state.
  const last = changed ?? state;
  if (!last || last.at < since) return undefined;
  const { session, host, files, at } = last;
  const sessions = await sessionsIn(await openTables(dirs, sessionTables), project.root, 50);
  const branch = sessions.find((row) => row.session === session && row.host === host)?.branch;

  const when = [`${formatDuration(Math.max(1000, Date.now() - at))} ago`, branch && `on branch ${clip(branch, 60)}`];
  const who = `${session === current ? "This session" : "The last session here"} (${when.filter(Boolean).join(", ")})`;
  const named = files.slice(0, filesNamed).map((file) => clip(file, 80));
  const gates = !state || state.status === "unchecked" ? "" : ` Gates: ${clip(describeGateState(state), 100)}.`;
  return { line: visible(oneLine(`${who} changed ${namesOutOf(named, files.length) || "no files"}.${gates}`)), files };
}
