import { clip, indented } from "../lib/text/text.ts";
import { localTime } from "../lib/text/time.ts";
import { factLines, headingOf, isUnfinished } from "../runs/report.ts";
import type { InboxItem } from "../runs/table.ts";
import { paint, print } from "./output.ts";

const styles: Record<string, "green" | "yellow"> = { verified: "green", unchecked: "yellow", "needs review": "yellow" };

function nextSteps({ id, status, question, filesChanged }: InboxItem): string[] {
  return [
    filesChanged ? `Review it with \`tenterhook diff ${id}\`.` : "",
    question && `Answer with \`tenterhook reply ${id} "<text>"\`.`,
    isUnfinished(status) ? `Pick it up with \`tenterhook run --resume ${id}\`.` : "",
  ].filter(Boolean);
}

/** A run's result: the facts first, since the agent's words may say otherwise. */
export function printResult(item: InboxItem, { whole }: { whole: boolean }): void {
  const { id, at, status, result, question } = item;
  const asks = question && paint("yellow", ", has a question");
  const when = paint("dim", localTime(at));
  print(id, "  ", paint(styles[status] ?? "red", status), asks, `  ${headingOf(item)}  `, when);
  for (const line of factLines(item, whole ? 200 : 3)) print(paint("dim", indented(line)));
  if (result) print(whole ? `\n${result}` : indented(clip(question || result, 400)));
  const next = whole || question ? nextSteps(item).join(" ") : "";
  if (next) print(paint("dim", whole ? `\n${next}` : indented(next)));
}
