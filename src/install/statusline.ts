import type { Node } from "jsonc-parser";
import { portableScript, relayCommand } from "../hosts/own-entry.ts";
import { Failure } from "../lib/errors.ts";
import { isWindows } from "../lib/paths.ts";
import { posixShell } from "../lib/process/programs.ts";
import { append, remove, replace, treeOf, valueAt } from "../lib/text/json-edit.ts";
import { positionAt, shellQuote } from "../lib/text/text.ts";
import type { SettingsText } from "./entries.ts";

const ours = isWindows ? `node -e "${portableScript}" tenterhook statusline` : relayCommand("query", "statusline");

// Claude Code has room for one command, and shows each line that it prints. The user's own stays whole within ours, so
// it goes on working without Tenterhook and can be put back without a record.
const feed = `printf '%s\\n' "$th_in" |`;
const before = `th_in=$(cat); th_own=$(${feed} eval `;
const after = `); [ -z "$th_own" ] || printf '%s\\n' "$th_own"; ${feed} { ${ours}; }`;

const beside = (own: string): string => before + shellQuote(own) + after;

function ownWithin(command: string): string | undefined {
  const quoted = command.slice(before.length, -after.length);
  const own = quoted.startsWith("'") ? quoted.slice(1, -1).replaceAll(`'\\''`, "'") : quoted;
  return beside(own) === command ? own : undefined;
}

function find({ file, text }: SettingsText): { root: Node; entry?: Node; node?: Node; command?: string } {
  const root = treeOf(text.trim() ? text : "{}", file);
  const entry = valueAt(root, "statusLine");
  const node = valueAt(entry, "command");
  return { root, entry, node, command: node?.type === "string" ? node.value : undefined };
}

/** `ours`: these settings already show our line, alone, beside the user's, or through a command of their own making. */
export function statusLineIn(settings: SettingsText): "none" | "own" | "ours" {
  const { entry, command = "" } = find(settings);
  if (!entry) return "none";
  return command.includes(ours) || /tenterhook['"]? statusline/.test(command) ? "ours" : "own";
}

/**
 * The settings with our line, below the user's own if they have one. `inherited` are weaker settings, such as the
 * user's for a project: an entry here would hide the line in those, which is refused.
 */
export function withStatusLine(settings: SettingsText, inherited?: SettingsText): string {
  if (statusLineIn(settings) === "ours") return settings.text;
  const text = settings.text.trim() ? settings.text : "{}\n";
  const { root, entry, node, command } = find(settings);
  if (entry && !posixShell(process.env))
    throw new Failure(`Showing two status lines takes Git Bash, and ${settings.file} has one. Nothing was changed.`);
  if (node && command !== undefined) return replace(text, node, beside(command));
  if (entry || root.type !== "object") {
    const { line, column } = positionAt(text, (entry ?? root).offset);
    throw new Failure(
      `${settings.file}:${line}:${column}  "statusLine" has no command to run beside. Nothing was changed.`,
    );
  }
  if (inherited && statusLineIn(inherited) === "own")
    throw new Failure(
      `A status line in ${settings.file} would hide your own in ${inherited.file}. Run \`tenterhook init --statusline\` without --project to show both.`,
    );
  return append(text, root, { type: "command", command: ours }, "statusLine");
}

/** The settings without our status line, and with the user's own restored. */
export function withoutStatusLine(settings: SettingsText): string {
  const { entry, node, command = "" } = find(settings);
  if (entry && command === ours) return remove(settings.text, entry);
  const own = ownWithin(command);
  return node && own !== undefined ? replace(settings.text, node, own) : settings.text;
}
