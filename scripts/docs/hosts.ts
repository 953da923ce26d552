import { readFileSync } from "node:fs";
import type { EventName } from "../../src/contract/events.ts";
import type { Host } from "../../src/hosts/host.ts";
import { hosts } from "../../src/hosts/index.ts";

const needing =
  (...events: EventName[]) =>
  (host: Host): string =>
    events.every((event) => host.events[event]) ? "yes" : "no";

const rows: Record<string, (host: Host) => string> = {
  "Tested in the real program": (host) => (host.untested ? "**no**" : "yes"),
  "User settings": (host) => `\`${host.settingsFile("user", { HOME: "/~" }, "/").slice(1)}\``,
  "Project settings": (host) => `\`${host.settingsFile("project", {}, "/").slice(1)}\``,
  "Guard, undo, held calls": needing("PreToolUse"),
  "An `ask` without approvals": (host) => (host.canAsk ? "prompts" : "is refused"),
  Gates: needing("SessionStart", "Stop"),
  "Gates for subagents": needing("SubagentStop"),
  "Tasks and teammates": needing("TaskCompleted", "TeammateIdle"),
  "Notes and context": needing("SessionStart", "UserPromptSubmit"),
  Formatting: needing("PostToolUse"),
  "Batch limit": (host) => (host.events.PostToolBatch === "PostToolBatch" ? "yes" : "no"),
  "Working and idle in `ps`, load": needing("UserPromptSubmit", "Stop"),
  "Waiting for permission in `ps`": (host) =>
    host.events.PermissionRequest || host.events.Notification ? "yes" : "no",
  "Failed calls in the load": needing("PostToolUseFailure"),
  Compaction: needing("PreCompact"),
  "Worktree commands": needing("WorktreeCreate"),
};

const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;

const table = [
  line(["", ...hosts.map(({ title }) => title)]),
  line(["---", ...hosts.map(() => "---")]),
  ...Object.entries(rows).map(([name, cell]) => line([name, ...hosts.map(cell)])),
].join("\n");

/** The page's one table is generated. Its prose is not. */
export default (): Record<string, string> => ({
  "docs/hosts.md": readFileSync("docs/hosts.md", "utf8").replace(/(?:^\|.*\n)+/m, () => `${table}\n`),
});
