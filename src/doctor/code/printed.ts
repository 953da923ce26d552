import { attempt } from "../../lib/errors.ts";
import { isRecord } from "../../lib/text/text.ts";
import type { Print } from "./facts.ts";
import { fillHoles, hasHole, hole } from "./holes.ts";

/** What the host would make of a printed text or value. */
export function printed(value: unknown): Pick<Print, "text" | "answer" | "malformed"> {
  if (isRecord(value)) return { text: JSON.stringify(value), answer: value };
  const text = typeof value === "string" ? value.trim() : hole();
  if (!text.startsWith("{") || !text.endsWith("}")) return { text };
  const json = text.replace(/"(?:\\.|[^"\\])*"|[^"]+/g, (part) =>
    part.startsWith('"') ? part : fillHoles(part, () => `"${hole()}"`),
  );
  const answer: unknown = attempt(() => JSON.parse(json));
  return isRecord(answer) ? { text, answer } : { text, malformed: !hasHole(text) };
}
