import { clip } from "./text.ts";

/** At most `limit` characters, with the middle cut out: the outcome of a command or a run stands at its end. */
export function shortened(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const tail = text.slice(-Math.floor(limit / 3)).replace(/^[\uDC00-\uDFFF]/, "");
  return clip(text, limit - tail.length) + tail;
}
