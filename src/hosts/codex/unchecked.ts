import { attempt } from "../../lib/errors.ts";
import { lastLines } from "../../lib/fs/jsonl.ts";
import { resultText } from "../output.ts";

/** What the model read of running commands and of MCP tools' errors. Codex asks no hook about those, but records them. */
export function uncheckedOutputs(transcript: string): string {
  const lines = attempt(() => lastLines(transcript)) ?? [];
  const failed = lines.flatMap(
    (line) => line.match(/"type":"McpToolCall","id":("[^"]+").*"status":"failed"/)?.[1] ?? [],
  );
  return lines
    .filter(
      (line) =>
        line.includes("Process running with session ID") || failed.some((id) => line.includes(`"call_id":${id}`)),
    )
    .map((line) => resultText(attempt(() => JSON.parse(line).payload.output)))
    .join("\n");
}
