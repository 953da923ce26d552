import { clip, indented } from "../lib/text/text.ts";
import { factLines, titleOf } from "../runs/report.ts";
import type { InboxItem } from "../runs/table.ts";
import { paint, print } from "./output.ts";

/** A run's result: the facts first, since the agent's words may say otherwise. */
export function printResult(item: InboxItem, { whole }: { whole: boolean }): void {
  const { id, at, status, machine, result } = item;
  const style = status === "verified" ? "green" : status === "unchecked" ? "yellow" : "red";
  const where = machine ? `${titleOf(item)} on ${machine}` : titleOf(item);
  print(id, "  ", paint(style, status), `  ${where}  `, paint("dim", new Date(at).toLocaleString("sv")));
  for (const line of factLines(item, whole ? 200 : 3)) print(paint("dim", indented(line)));
  if (result) print(whole ? `\n${result}` : indented(clip(result, 400)));
}
