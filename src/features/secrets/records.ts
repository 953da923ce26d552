// A host writes some outputs to its own files before any hook is asked. They are masked when a turn or the session ends.
// A host that is killed says neither, so each open session has a note, which the project's next session acts on.

import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { attempt } from "../../lib/errors.ts";
import { writeAtomic } from "../../lib/fs/files.ts";
import { isRunning } from "../../lib/process/process.ts";
import { hide, maskFor } from "../../lib/secrets/mask.ts";
import type { FeatureContext, SessionFiles } from "../../sdk/feature.ts";
import { readStored } from "../../store/json.ts";
import { finderFor } from "./finder.ts";
import { fileNameOf, wasShownMask } from "./shown.ts";

export type RecordsContext = FeatureContext<"SessionStart" | "Stop" | "SessionEnd">;

const openSession = v.object({
  host: v.string(),
  root: v.string(),
  pid: v.optional(v.number()),
  files: v.object({ session_id: v.string(), transcript_path: v.string() }),
});

const folderOfNotes = ({ dirs }: RecordsContext): string => join(dirs.state, "open-sessions");
const ownNote = (context: RecordsContext): string => join(folderOfNotes(context), fileNameOf(context.session));

async function mask(context: RecordsContext, files: SessionFiles, sawSecret: boolean): Promise<void> {
  const find = await finderFor(context);
  const edit = async (text: string): Promise<string> => hide(text, await find(text), maskFor);
  await context.editJobFiles(edit, files);
  if (sawSecret) await context.editRecords(edit, files);
}

/** Masks this session's files. But for those of jobs, it searches them only if a secret turned up. */
export async function maskRecords(context: RecordsContext): Promise<void> {
  await mask(context, context.event, wasShownMask(context));
  if (context.event.hook_event_name === "SessionEnd") rmSync(ownNote(context), { force: true });
}

/** Masks the files of the project's sessions whose host is gone, and notes that this one is open. */
export async function maskAbandonedRecords(context: RecordsContext): Promise<void> {
  const { session, root, event } = context;
  for (const name of attempt(() => readdirSync(folderOfNotes(context))) ?? []) {
    const file = join(folderOfNotes(context), name);
    const note = readStored(openSession, file);
    if (note?.host !== session.host || note.root !== root || (note.pid && isRunning(note.pid))) continue;
    await mask(context, note.files, true);
    rmSync(file, { force: true });
  }
  const files = { session_id: event.session_id, transcript_path: event.transcript_path ?? "" };
  writeAtomic(ownNote(context), JSON.stringify({ host: session.host, root, pid: session.pid, files }));
}
