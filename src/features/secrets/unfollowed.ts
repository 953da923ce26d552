// The timeline cannot give back a file outside the worktree. So the daemon keeps in memory each such file that the
// model saw masked, as it was before the current call.

import { readFileSync } from "node:fs";
import { attempt } from "../../lib/errors.ts";
import { stampOf, statOf } from "../../lib/fs/files.ts";
import { residentCache } from "../../lib/resident.ts";
import type { Session } from "../../sdk/hook.ts";

const maxFiles = 20;
const maxFileBytes = 2 ** 20;

const bySession = residentCache<Map<string, { stamp: string; content: Buffer }>>("secrets.unfollowed", 50);
const keptFor = ({ id }: Session) => bySession(id, "", () => new Map());

export function keepFile(session: Session, file: string): void {
  const [kept, stats, stamp] = [keptFor(session), statOf(file), stampOf(file)];
  const content = stats?.isFile() && stats.size <= maxFileBytes && attempt(() => readFileSync(file));
  kept.delete(file);
  if (content) kept.set(file, { stamp, content });
  if (kept.size > maxFiles) kept.delete(kept.keys().next().value ?? file);
}

/** The kept files that have changed, each with what it held. They are kept as they are now. */
export function takeChanged(session: Session): { file: string; old: Buffer }[] {
  const changed = [...keptFor(session)].filter(([file, { stamp }]) => stampOf(file) !== stamp);
  for (const [file] of changed) keepFile(session, file);
  return changed.map(([file, { content }]) => ({ file, old: content }));
}
