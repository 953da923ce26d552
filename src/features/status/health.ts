import * as v from "valibot";
import { messageOf } from "../../lib/errors.ts";
import { plural } from "../../lib/text/text.ts";
import { type Check, probeSession, type Workspace } from "../../sdk/feature.ts";
import { append, drain, observedDir, pruneJournal } from "../../store/journal.ts";
import { openTables } from "../../store/tables.ts";
import { currentSessions } from "./sessions.ts";
import { sessionTables } from "./table.ts";

/** Sends a line the way that every observation goes: into a journal, and from there into the database. */
export async function health({ dirs }: Workspace): Promise<Check[]> {
  const name = "writing";
  try {
    append(dirs, probeSession, { at: Date.now() });
    await drain(dirs, probeSession, v.unknown(), await openTables(dirs, sessionTables), async () => {});
    await pruneJournal(dirs, probeSession, Number.POSITIVE_INFINITY);
    const running = plural((await currentSessions(dirs)).length, "session");
    return [{ name, status: "ok", message: `Observations are written, and show ${running} running.` }];
  } catch (error) {
    const fix = `Make sure that ${observedDir(dirs)} is a folder of yours, on a disk with room.`;
    return [{ name, status: "error", message: `Observations cannot be written: ${messageOf(error)}`, fix }];
  }
}
