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
import { fileNameOf, noteMaskShown, wasShownMask } from "./shown.ts";

export type RecordsContext = FeatureContext<"SessionStart" | "Stop" | "SessionEnd">;

const openSession = v.object({
  host: v.string(),
  root: v.string(),
  pid: v.optional(v.number()),
  files: v.object({ session_id: v.string(), transcript_path: v.string() }),
});

const folderOfNotes = ({ dirs }: RecordsContext): string => join(dirs.state, "open-sessions");
const ownNote = (context: RecordsContext): string => join(folderOfNotes(context), fileNameOf(context.session));

/** Resolves to whether a secret has turned up. */
async function mask(context: RecordsContext, files: SessionFiles, sawSecret: boolean): Promise<boolean> {
  const find = await finderFor(context);
  let isFound = sawSecret;
  const edit = async (text: string): Promise<string> => {
    const secrets = await find(text);
    isFound ||= secrets.length > 0;
    return hide(text, secrets, maskFor);
  };
  await context.editFiles(edit, files);
  if (isFound) await context.editRecords(edit, files);
  return isFound;
}

export async function maskRecords(context: RecordsContext): Promise<void> {
  // The host may yet copy what was found into its other records.
  if (await mask(context, context.event, wasShownMask(context))) noteMaskShown(context);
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
