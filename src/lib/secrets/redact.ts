import { clip } from "../text/text.ts";
import { maskSecrets } from "./mask.ts";

/** How far past a limit the text is read, so that a secret which spans the limit is seen whole. */
const margin = 20_000;

/** As much of the text's start as `limit` characters can need, before and after masking. */
export async function maskStart(text: string, limit: number): Promise<{ start: string; masked: string }> {
  const start = text.slice(0, limit + margin);
  const masked = await maskSecrets(start);
  if (start.length === text.length) return { start, masked };
  // Masks shorten the text, which can bring its last word into view: that may be half of a secret.
  return { start, masked: masked.slice(0, -500) + masked.slice(-500).replace(/\S*$/, "…") };
}

/**
 * At most `limit` characters, with secrets masked. It masks first, because no pattern knows half of a secret.
 * `format`, such as `oneLine`, runs between the mask and the cut.
 */
export async function redact(
  text: string,
  limit: number,
  format = (masked: string): string => masked,
): Promise<string> {
  return clip(format((await maskStart(text, limit)).masked), limit);
}
