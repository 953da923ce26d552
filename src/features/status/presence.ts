import { join } from "node:path";
import { claudeConfigDir } from "../../hosts/paths.ts";
import { readJson } from "../../lib/fs/files.ts";
import type { Workspace } from "../../sdk/feature.ts";

// No event says that a person has allowed a call, until the call is over. Claude Code keeps a file that does. Its layout
// is internal, so it can only end a wait early, and only if it names the session.

export const presenceFile = ({ env }: Workspace, pid: number): string =>
  join(claudeConfigDir(env), "sessions", `${pid}.json`);

/** When the host went back to work, if that was after `time`. */
export function busyAgainAt(file: string, session: string, time: number): number | undefined {
  const presence = readJson<{ sessionId?: string; status?: string; statusUpdatedAt?: number }>(file);
  const at = Number(presence?.statusUpdatedAt);
  return presence?.sessionId === session && presence.status === "busy" && at > time ? at : undefined;
}
