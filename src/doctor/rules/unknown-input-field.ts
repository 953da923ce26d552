import type { EventName } from "../../contract/events.ts";
import { parseMatcher } from "../../contract/matcher.ts";
import { beforeBash } from "../examples.ts";
import type { Hook } from "../model.ts";
import { fieldsOf } from "../payload.ts";
import { ownSources, quote } from "../questions.ts";
import { defineRule, type Example } from "../rule.ts";
import { toolInputs } from "../tools.ts";

const meant: [RegExp, string][] = [
  [/^(file_?[pP]ath|path|file(name)?)$/, "tool_input.file_path"],
  [/^(command|cmd)$/, "tool_input.command"],
  [/^(tool|toolName|name)$/, "tool_name"],
  [/^(input|inputs|params|parameters|args|arguments|toolInput|toolArgs|tool_args|tool_params)$/, "tool_input"],
  [/^(tool_result|tool_output|toolResult|toolResponse|output|result|response)$/, "tool_response"],
  [/^(user_prompt|userPrompt|user_message|message|user_input)$/, "prompt"],
  [/^(event|event_name|hook_type|hook_event|hookEventName)$/, "hook_event_name"],
  [/^sessionId$/, "session_id"],
  [/^(working_directory|project_dir)$/, "cwd"],
];

/** Why a path is never in this hook's input, and the path that was probably meant. */
function absence(
  [top = "", inner]: string[],
  hook: Hook,
  event: EventName,
): { absent: string; instead?: string } | undefined {
  const fields = fieldsOf(event);
  const guess = (name: string): string | undefined =>
    meant.find(([pattern, path]) => pattern.test(name) && fields.includes(path.replace(/\..*/, "")))?.[1];
  if (!fields.includes(top)) return { absent: top, instead: guess(top) };
  const matcher = parseMatcher(event, hook.matcher);
  if (!inner || matcher.kind !== "names") return undefined;
  if (top === "tool_response" && matcher.names.join() === "Bash" && /^(exit_?[cC]ode|success|output)$/.test(inner))
    return { absent: `${top}.${inner}` };
  const inputs = matcher.names.map((tool) => toolInputs.get(tool));
  if (top !== "tool_input" || inputs.some((known) => !known || known.includes(inner))) return undefined;
  const instead = guess(inner);
  return {
    absent: `${top}.${inner}`,
    instead: inputs.some((known) => known?.includes(instead?.split(".")[1] ?? "")) ? instead : undefined,
  };
}

const reading = (path: string): Example =>
  beforeBash(
    `node -e 'const event = JSON.parse(fs.readFileSync(0)); if (/deploy/.test(event.${path})) process.exit(2)'`,
  );

export default defineRule({
  id: "unknown-input-field",
  severity: "error",
  summary: "The hook reads a field that its input never has",
  hosts: ["claude", "codex"],
  faulty: reading("command"),
  fixed: reading("tool_input.command"),
  *hook(hook) {
    const { event, file } = hook;
    if (!event) return;
    for (const source of ownSources(hook).filter(({ fed }) => fed)) {
      const read = source.fields.map((field) => ({ ...field, fault: absence(field.path, hook, event) }));
      const sound = new Set(
        read.filter(({ fault }) => !fault).flatMap(({ path }) => [path[0], path.slice(0, 2).join(".")]),
      );
      const lineOfField = (at: number): number => source.text.lastIndexOf("\n", at);
      const soundLines = new Set(
        read.filter(({ fault, path }) => !fault && path.join() !== "tool_input").map(({ at }) => lineOfField(at)),
      );
      const said = new Set<string>();
      for (const { at, path, fault } of read) {
        if (file.dialect.name === "codex") {
          if (path.join(".") === "tool_input.file_path" && !sound.has("tool_input.command"))
            return yield {
              at: source.place(at),
              message:
                "Codex sends an edit as a patch in tool_input.command, with no file_path, so this is always empty.",
              fix: "Read the paths from the patch's `*** Update File:` and `*** Add File:` lines.",
            };
          continue;
        }
        // A field that is read beside the right one is a fallback, as for another version or host.
        if (
          !fault ||
          said.has(fault.absent) ||
          (fault.instead ? sound.has(fault.instead) : soundLines.has(lineOfField(at)))
        )
          continue;
        if (!fault.instead && path[0] === "tool_input" && soundLines.size) continue;
        said.add(fault.absent);
        yield {
          at: source.place(at),
          severity: fault.instead || !sound.size ? undefined : "warning",
          message: `The input of ${event}${fault.absent.includes(".") ? ` for ${hook.matcher}` : ""} has no field ${quote(fault.absent)}, so this is always empty.`,
          fix: fault.instead
            ? `Read ${fault.instead}.`
            : path[0] === "tool_response"
              ? "Read stdout and stderr. A command that fails fires PostToolUseFailure instead."
              : "See what the event holds with `tenterhook record`.",
        };
      }
    }
  },
});
