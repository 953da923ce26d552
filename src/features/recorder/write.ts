import { appendFileSync } from "node:fs";
import type { EventName } from "../../contract/events.ts";
import type { Outcome } from "../../contract/outcome.ts";
import { statOf } from "../../lib/fs/files.ts";
import { resident } from "../../lib/resident.ts";
import { maskSecrets } from "../../lib/secrets/mask.ts";
import { isRecord } from "../../lib/text/text.ts";
import type { Call } from "../../sdk/call.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { type Recorded, replayedVerdict } from "./recording.ts";
import type { Recording } from "./switch.ts";

export type Watched = FeatureContext<EventName> & { outcome: Outcome; call?: Call };

const maxTextLength = 100_000;
const maxFileBytes = 256 * 2 ** 20;

/** The host's own names and ids. */
const plainFields = new Set([
  "session_id",
  "transcript_path",
  "cwd",
  "prompt_id",
  "hook_event_name",
  "tool_name",
  "tool_use_id",
]);

const secretName = /passw(or)?d|secret|token$|api.?key|access.?key|private.?key|credential|authorization|cookie/i;

async function masked(value: unknown, key = ""): Promise<unknown> {
  if (typeof value === "string") {
    if (secretName.test(key)) return "***";
    // A cut could leave half of a key, which nothing would recognise.
    return value.length > maxTextLength ? `(${value.length} characters left out)` : maskSecrets(value);
  }
  if (Array.isArray(value)) return Promise.all(value.map((item) => masked(item, key)));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    await Promise.all(Object.entries(value).map(async ([name, item]) => [name, await masked(item, name)])),
  );
}

async function lineFor({ event, session, outcome }: Watched, at: number): Promise<string> {
  const fields = Object.entries(event).map(async ([key, value]) => [
    key,
    plainFields.has(key) ? value : await masked(value, key),
  ]);
  const safe = Object.fromEntries(await Promise.all(fields));
  const recorded: Recorded = { at, host: session.host, verdict: replayedVerdict(outcome), event: safe };
  return `${JSON.stringify(recorded)}\n`;
}

const writer = resident("recorder.writer", () => ({ queue: Promise.resolve() }));

/** In the order of arrival, although masking takes longer for some. */
export function append({ file }: Recording, context: Watched): Promise<void> {
  const at = Date.now();
  const written = writer().queue.then(async () => {
    const size = statOf(file)?.size;
    // Deleting the file ends the recording.
    if (size !== undefined && size < maxFileBytes) appendFileSync(file, await lineFor(context, at), { mode: 0o600 });
  });
  writer().queue = written.catch(() => {});
  return written;
}
