import { join } from "node:path";
import { claudeConfigDir } from "../../../hosts/paths.ts";
import type { Env } from "../../../lib/dirs.ts";
import { listFolder, readJson } from "../../../lib/fs/files.ts";
import { isRecord } from "../../../lib/text/text.ts";

export interface Task {
  id: string;
  subject: string;
  status: string;
  /** A teammate's name, or empty. */
  owner: string;
  /** Tasks that are complete or deleted stay in this list. */
  blockedBy: string[];
}

/**
 * No event lists the tasks, so they are read from Claude Code's own folder, one file each. That layout is internal: if
 * it changes, the list reads as empty and teammates go idle as they would without us.
 */
export function readTasks(env: Env, team: string | undefined, session: string): Task[] {
  const list = (env.CLAUDE_CODE_TASK_LIST_ID || team || session).replace(/[^\w-]/g, "-");
  const folder = join(claudeConfigDir(env), "tasks", list);
  return listFolder(folder)
    .flatMap((name) => (name.endsWith(".json") ? [readJson(join(folder, name))] : []))
    .filter(isRecord)
    .map(({ id, subject, status, owner, blockedBy }) => ({
      id: String(id),
      subject: String(subject ?? ""),
      status: String(status),
      owner: String(owner ?? ""),
      blockedBy: Array.isArray(blockedBy) ? blockedBy.map(String) : [],
    }))
    .sort((a, b) => Number(a.id) - Number(b.id));
}
