import { join, resolve } from "node:path";
import { readJson } from "../../lib/fs/files.ts";
import type { Workspace } from "../../sdk/feature.ts";

// No event says that a person has allowed a call, until the call is over. Claude Code keeps a file that does. Its layout
// is internal, so it can only end a wait early, and only if it names the session.

export const presenceFile = ({ env, dirs }: Workspace, pid: number): string =>
  join(resolve(env.CLAUDE_CONFIG_DIR || join(dirs.home, ".claude")), "sessions", `${pid}.json`);

/** When the host went back to work, if that was after `time`. */
export function busyAgainAt(file: string, session: string, time: number): number | undefined {
  const presence = readJson<{ sessionId?: string; status?: string; statusUpdatedAt?: number }>(file);
  const at = Number(presence?.statusUpdatedAt);
  return presence?.sessionId === session && presence.status === "busy" && at > time ? at : undefined;
}
