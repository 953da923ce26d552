import type { Answer } from "../contract/answers.ts";
import type { Result, Step } from "../engine/result.ts";
import { formatDuration } from "../lib/text/duration.ts";
import { clip, oneLine } from "../lib/text/text.ts";
import { paint, print } from "./output.ts";

function describeAnswer({ kind, ...fields }: Answer): string {
  const values = Object.values(fields).filter((value) => value !== undefined && value !== "");
  const said = values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join(" ");
  return said ? `${kind}: ${said}` : kind;
}

function detailsOf({ type, status, reason, answers, ignored, failure, stdout, code, ms }: Step): string[] {
  if (status === "skipped") return [`because ${reason}`];
  const idle = (kind: string): string => (ignored.includes(kind) ? "(no effect on this event) " : "");
  const said = [
    ...(failure ? [`failed: ${failure}`] : []),
    ...answers.map((answer) => idle(answer.kind) + describeAnswer(answer)),
    ...(!answers.length && !failure && stdout?.trim() ? [`${idle("stdout")}stdout: ${stdout}`] : []),
  ];
  const ending = `${code === null || type !== "command" ? "ended" : `exit ${code}`} after ${formatDuration(ms ?? 0)}`;
  return said.length ? [ending, ...said] : [`${ending}, with nothing to say`];
}

function printSection(heading: string, texts: readonly string[]): void {
  if (!texts.length) return;
  print("\n", paint("bold", heading));
  for (const text of texts) print(clip(text.trimEnd(), 2500).replace(/^/gm, "  "));
}

export function printSimulation(result: Result): void {
  const { event, trace, blocked, endsTurn, effects } = result;
  if (!trace.length) print(`No hook is configured for ${event}.`);
  for (const step of trace) {
    const status = paint(step.status === "skipped" ? "dim" : step.failure ? "red" : "cyan", step.status.padEnd(11));
    print(status, `${step.type}  ${clip(oneLine(step.handler), 100)}`);
    print(paint("dim", `${"".padEnd(11)}${step.file}  ${step.path}`));
    for (const detail of detailsOf(step)) print(`${"".padEnd(11)}${clip(oneLine(detail), 300)}`);
  }
  const ending = endsTurn ? ", and the turn ends" : "";
  print("\n", paint(blocked ? "red" : "green", `${event}: ${blocked ? "blocked" : "not blocked"}${ending}`));
  for (const effect of effects) print(`  ${effect}.`);
  if (result.updatedInput) printSection("The tool runs with", [JSON.stringify(result.updatedInput)]);
  printSection("The model reads", result.toModel);
  printSection("The model reads, with the next prompt", result.toModelLater);
  printSection("The person sees", result.toUser);
  printSection("This depends on timing", result.races);
}
