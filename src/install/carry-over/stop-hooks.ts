import type { SettingsFile } from "../../engine/settings-file.ts";
import { isOwnHandler, runsHookByHand } from "../../hosts/own-entry.ts";
import { asGate } from "./commands.ts";
import type { Found } from "./found.ts";

export const stopCommandsIn = ({ hooks }: SettingsFile): string[] =>
  hooks.flatMap(({ event, handler }) =>
    event === "Stop" && handler.type === "command" && !isOwnHandler(handler) && !runsHookByHand(handler)
      ? [handler.command, ...(handler.args ?? [])].join(" ")
      : [],
  );

const checks =
  /\b(tests?|lint|check|typecheck|build|verify|tsc|vet|clippy|pytest|vitest|jest|eslint|mypy|ruff|rspec)\b/;

/** Without what only makes a command fit a hook: going to the project, output on stderr, and exit 2. */
const bare = (command: string): string =>
  command
    .replace(/^cd +"?\$\{?CLAUDE_PROJECT_DIR\}?"? *(&&|;) */, "")
    .replace(/ *\|\| *(exit \d|true|[{(].*exit 2;? *[})]) *$/, "")
    .replace(/ +(\d?>&\d|[\d&]?> *\/dev\/null)/g, "");

/** A Stop hook that is a plain check becomes a gate. A script may read the event or answer in JSON, so it is left. */
export const stopHooks = (settings: SettingsFile): Found[] =>
  stopCommandsIn(settings).flatMap((command): Found[] => {
    const [line, from] = [bare(command), "the Stop hook"];
    if (/CLAUDE_|\.claude\/|\bjq\b|[|;]|\bexit\b/.test(line))
      return [{ from, left: command, why: "it is written as a hook" }];
    return checks.test(line) && !/^(echo|say|osascript|notify-send|terminal-notifier|afplay|curl)\b/.test(line)
      ? [asGate(line, from)]
      : [];
  });
