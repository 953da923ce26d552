import { join } from "node:path";
import { claudeConfigDir } from "../../hosts/paths.ts";
import { readJson } from "../../lib/fs/files.ts";
import type { Workspace } from "../../sdk/feature.ts";

// No event says that a person has allowed a call, until the call is over. Claude Code keeps a file that does. Its layout
// is internal, so it counts only if it names the session, and what is seen after the call outranks it.

export const presenceFile = ({ env }: Workspace, pid: number): string =>
  join(claudeConfigDir(env), "sessions", `${pid}.json`);

/** When the host took on this status, if it has it now and that was after `time`. It is `waiting` while a prompt is open. */
export function statusSince(
  file: string,
  session: string,
  status: "busy" | "waiting",
  time: number,
): number | undefined {
  const presence = readJson<{ sessionId?: string; status?: string; statusUpdatedAt?: number }>(file);
  const at = Number(presence?.statusUpdatedAt);
  return presence?.sessionId === session && presence.status === status && at > time ? at : undefined;
}
