import { hostNames } from "../../hosts/facts.ts";
import { valueAt } from "../../lib/text/json-edit.ts";
import { languageOf } from "../code/launch.ts";
import { beforeBash, guard } from "../examples.ts";
import { keysOf } from "../file.ts";
import type { Hook, HookFile, Source } from "../model.ts";
import { ownSources } from "../questions.ts";
import { defineRule } from "../rule.ts";

/** Names that articles and models have made up for parts of the event. */
const invented =
  /^(CLAUDE_(CODE_)?(HOOK_(EVENT|INPUT|DATA|TOOL|TYPE|PAYLOAD|FILE)\w*|TOOL_\w+)|CLAUDE_(FILE\w*|EDITED\w*|CHANGED\w*|MODIFIED\w*|(BASH_)?COMMAND|(USER_)?PROMPT|USER_\w+|NOTIFICATION\w*|MESSAGE|EVENT\w*|SESSION_ID|TRANSCRIPT\w*|AGENT_(NAME|TYPE|ID)|SUBAGENT\w*|WORKING_DIR\w*|CWD|PROJECT_(ROOT|PATH)|PLUGIN_(DIR|PATH)|INPUT|OUTPUT|TOOL)|TOOL_(INPUT|NAME|OUTPUT|RESULT|RESPONSE|ARGS?|PARAM|USE)\w*)$/;
/** In a one-line command, nothing else could have set these. */
const inventedInline =
  /^(CLAUDE_(?!CODE_|CONFIG_DIR|PROJECT_DIR|PLUGIN_|ENV_FILE|PID|EFFORT)\w*(PATH|FILE|NAME|ID)S?|(EDITED_|CHANGED_|MODIFIED_)?FILES?(_?PATHS?|_?NAME)?|file(_?[pP]ath)?|tool_\w+|COMMAND|(USER_)?PROMPT|ARGUMENTS|(HOOK_)?INPUT|SESSION_ID|1)$/;

const fieldsByName: [RegExp, string][] = [
  [/FILE/i, ".tool_input.file_path"],
  [/COMMAND/i, ".tool_input.command"],
  [/TOOL(_NAME)?$/i, ".tool_name"],
  [/OUTPUT|RESULT|RESPONSE/i, ".tool_response"],
  [/PROMPT/, ".prompt"],
  [/SESSION/, ".session_id"],
  [/NOTIFICATION|MESSAGE/, ".message"],
];

function remedy(name: string): string {
  if (/PROJECT_|WORKING|CWD/.test(name)) return "Use $CLAUDE_PROJECT_DIR.";
  if (/PLUGIN_/.test(name)) return "Use ${CLAUDE_PLUGIN_ROOT}.";
  return `Read the event from stdin, as with jq -r ${fieldsByName.find(([pattern]) => pattern.test(name))?.[1] ?? ".tool_input"}.`;
}

const isSettings = ({ scope, tree }: HookFile): boolean =>
  scope === "unknown"
    ? ["permissions", "enabledPlugins", "statusLine"].some((key) => valueAt(tree, key))
    : scope !== "plugin";

function whyUnset(name: string, hook: Hook, source: Source): [when: string, fix: string] | undefined {
  const { file, event } = hook;
  const inline = !source.script && source.launch?.kind !== "code";
  if (name === "CLAUDE_PROJECT_DIR" && file.dialect.name === "codex")
    return ["", "Use $(git rev-parse --show-toplevel)."];
  if (name === "CLAUDE_PLUGIN_ROOT" && !source.script && isSettings(file) && !/hooks\.json$/.test(file.file))
    return [" outside a plugin", "Use $CLAUDE_PROJECT_DIR."];
  if (
    name === "CLAUDE_ENV_FILE" &&
    event &&
    !/^(Setup|SessionStart|CwdChanged|FileChanged)$/.test(event) &&
    ownSources(hook).includes(source)
  )
    return [` on ${event}`, "Move this to a SessionStart hook."];
  const setsElsewhere = source.invocations.some(
    ({ program }) => /^(eval|source|\.|set)$/.test(program) && (inline || program !== "set"),
  );
  const noArguments =
    name === "1" &&
    /\b\w*(file|path|command|cmd|tool|input|prompt)\w*="?\$\{?1\b/i.test(source.text) &&
    source.launch?.arguments.length === 0 &&
    source.launch.by.program !== "import" &&
    !source.launch.by.wrappers.length &&
    !source.fields.length &&
    !/\bcat\b|stdin/.test(source.text);
  const isInvented = invented.test(name) || ((inline || noArguments) && inventedInline.test(name));
  return isInvented && (name.startsWith("CLAUDE_") || !setsElsewhere) ? ["", remedy(name)] : undefined;
}

export default defineRule({
  id: "unset-variable",
  severity: "error",
  summary: "The hook reads a variable that the host never sets",
  hosts: hostNames,
  faulty: beforeBash(guard.replace("grep", 'echo "$CLAUDE_TOOL_INPUT" | grep')),
  fixed: beforeBash(guard),
  *hook(hook) {
    const configured = new Set(keysOf(valueAt(hook.file.tree, "env")).map(({ value }) => value));
    for (const source of hook.sources) {
      const said = new Set<string>();
      for (const { name, at, hasDefault } of source.variables) {
        if (hasDefault || configured.has(name) || said.has(name)) continue;
        said.add(name);
        const [when, fix] = whyUnset(name, hook, source) ?? [];
        if (!fix || hook.sources.some(({ text }) => new RegExp(`(?<![\\w$])${name}=`).test(text))) continue;
        // A script that also reads stdin may keep the variable for its tests, or for another host.
        if (source.script && source.fields.length && !/SESSION_ID/.test(name)) continue;
        const what = name === "1" ? "passes no arguments, so $1" : `never sets $${name}${when}, so it`;
        yield {
          at: source.place(at),
          message: `${hook.file.dialect.title} ${what} is always empty here.`,
          fix,
          severity: /SESSION_ID/.test(name) ? "warning" : undefined,
        };
      }
    }
    const placeholder = hook.sources[0]?.text.match(
      /(?<!\$)\{\{ ?(file|tool|path|command|prompt)[\w.]* ?\}\}|(?<![$\w{])\{(file|file_?[pP]ath)\}/,
    );
    if (
      placeholder &&
      hook.sources[0]?.invocations.some(
        ({ program, words }) =>
          !languageOf(program) && program !== "jq" && words.some(({ text }) => text.includes(placeholder[0])),
      )
    )
      yield {
        message: `${hook.file.dialect.title} fills in no placeholders, so the command gets ${placeholder[0]} as it stands.`,
        fix: remedy(placeholder[0]),
      };
  },
});
