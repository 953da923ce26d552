import { isRecord } from "../lib/text/text.ts";
import { flag, invalidFields, list, object, required, type Shape, text } from "./shape.ts";

type Fields = Record<string, Shape>;

const strings = (...names: string[]): Fields => Object.fromEntries(names.map((name) => [name, required(text)]));

/** What the host demands of a hook's replacement for the input or the output of its common tools. */
const shapes: Record<string, { input: Fields; output?: Fields }> = {
  Bash: { input: strings("command"), output: { ...strings("stdout", "stderr"), interrupted: required(flag) } },
  Read: { input: strings("file_path"), output: { ...strings("type"), file: required(object) } },
  Write: {
    input: strings("file_path", "content"),
    output: { ...strings("type", "filePath", "content"), structuredPatch: required(list) },
  },
  Edit: {
    input: strings("file_path", "old_string", "new_string"),
    output: { ...strings("filePath", "oldString", "newString"), structuredPatch: required(list) },
  },
  NotebookEdit: { input: strings("notebook_path", "new_source") },
  Glob: { input: strings("pattern") },
  Grep: { input: strings("pattern") },
  Agent: { input: strings("description", "prompt") },
  WebFetch: { input: strings("url", "prompt") },
  WebSearch: { input: strings("query") },
};

export const inputFault = (tool: string, input: Record<string, unknown>): string | undefined =>
  invalidFields(input, shapes[tool]?.input ?? {})[0]?.message;

export const outputFits = (tool: string, output: unknown): boolean =>
  tool.startsWith("mcp__") || (isRecord(output) && !invalidFields(output, shapes[tool]?.output ?? {}).length);

/** A tool's output, about as the model reads it. */
export function outputText(output: unknown): string {
  if (typeof output === "string") return output;
  if (!isRecord(output) || typeof output.stdout !== "string") return JSON.stringify(output) ?? "";
  return [output.stdout, output.stderr].filter(Boolean).join("\n");
}
