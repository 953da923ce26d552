import type { Dirs } from "../../lib/dirs.ts";
import { messageOf } from "../../lib/errors.ts";
import { plural } from "../../lib/text/text.ts";
import { type Check, probeSession, type Workspace } from "../../sdk/feature.ts";
import { append, drain, observedDir, pruneJournal } from "../../store/journal.ts";
import { openTables } from "../../store/tables.ts";
import { currentSessions, forgetSessions } from "./fleet.ts";
import { sessionTables } from "./table.ts";

export async function tidy(dirs: Dirs, now = Date.now()): Promise<void> {
  await currentSessions(dirs);
  await pruneJournal(dirs, "status");
  await forgetSessions(dirs, now - 30 * 86_400_000);
}

/** Resolves to a time before any running session began: a gate needs what it stored since then to judge the turn. */
export async function eraseSessions(dirs: Dirs): Promise<number> {
  const starts = (await currentSessions(dirs, { machine: "" })).map(({ startedAt }) => startedAt - 60_000);
  await pruneJournal(dirs, "status", Number.POSITIVE_INFINITY);
  await forgetSessions(dirs, Number.MAX_SAFE_INTEGER);
  return Math.min(Number.MAX_SAFE_INTEGER, ...starts);
}

/** Sends a line the way that every observation goes: into a journal, and from there into the database. */
export async function health({ dirs }: Workspace): Promise<Check[]> {
  const name = "writing";
  try {
    append(dirs, probeSession, { at: Date.now() });
    await drain(dirs, probeSession, await openTables(dirs, sessionTables), async () => {});
    await pruneJournal(dirs, probeSession, Number.POSITIVE_INFINITY);
    const running = plural((await currentSessions(dirs)).length, "session");
    return [{ name, status: "ok", message: `Observations are written, and show ${running} running.` }];
  } catch (error) {
    const fix = `Make sure that ${observedDir(dirs)} is a folder of yours, on a disk with room.`;
    return [{ name, status: "error", message: `Observations cannot be written: ${messageOf(error)}`, fix }];
  }
}
