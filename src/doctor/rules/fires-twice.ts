import { beforeBash, guard } from "../examples.ts";
import type { Hook, HookFile } from "../model.ts";
import { defineRule, type Example } from "../rule.ts";

const copilot = (command: string): Example => ({
  ...beforeBash(guard),
  files: {
    ".github/hooks/guard.json": JSON.stringify({ version: 1, hooks: { preToolUse: [{ type: "command", command }] } }),
  },
});

/** A plugin and the settings name the same script by different paths. */
const workOf = ({ event, scripts, commandNode }: Hook): string =>
  JSON.stringify([
    event,
    scripts[0]?.text ? [scripts[0].text, scripts[0].arguments.map(({ text }) => text)] : commandNode?.value,
  ]);

function bothRun(mine: HookFile, other: HookFile): string | undefined {
  const [host, otherHost] = [mine.dialect.name, other.dialect.name];
  if (host === "codex") return otherHost === "codex" ? "Codex" : undefined;
  if (host !== "claude" || mine.scope === "plugin") return undefined;
  if (otherHost === "cursor" || (otherHost === "copilot" && mine.scope !== "user")) return other.dialect.title;
  return other.scope === "plugin" && other.foreign ? "Claude Code" : undefined;
}

export default defineRule({
  id: "fires-twice",
  severity: "warning",
  summary: "The same hook is in two files that one host adds up",
  hosts: ["claude", "codex"],
  faulty: copilot(guard),
  fixed: copilot("true"),
  *file(file, { files }) {
    for (const other of files.filter((candidate) => candidate !== file)) {
      const host = bothRun(file, other);
      const theirs = new Set(host ? other.hooks.map(workOf) : []);
      for (const hook of theirs.size ? file.hooks : []) {
        if (hook.commandNode && theirs.has(workOf(hook)))
          yield {
            at: hook.commandNode,
            message: `${other.file} has the same hook and ${host} reads both files, so it fires twice there.`,
            fix: "Keep one of the two.",
          };
      }
    }
  },
});
