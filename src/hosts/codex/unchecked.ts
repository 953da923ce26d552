import { attempt } from "../../lib/errors.ts";
import { lastLines } from "../../lib/fs/jsonl.ts";
import { resultText } from "../output.ts";

/** What the model read of commands that were still running. Codex asks no hook about that, but its transcript has it. */
export function uncheckedOutputs(transcript: string): string {
  return (attempt(() => lastLines(transcript)) ?? [])
    .filter((line) => line.includes("Process running with session ID"))
    .map((line) => resultText(attempt(() => JSON.parse(line).payload.output)))
    .join("\n");
}
