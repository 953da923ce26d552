import type { CommandReply, CommandRequest } from "../../../hosts/claude/mod/protocol.ts";
import { dirsOf, type Env } from "../../../lib/dirs.ts";
import { run } from "../../../lib/process/run.ts";
import { programPath } from "../../../lib/self.ts";
import { visible } from "../../../lib/text/text.ts";

interface Subcommand {
  usage: string;
  does: string;
  /** The command line's own arguments, which the person's follow. */
  runs: string[];
  /** It changes files, so only a person may run it, and the model must hear of it. */
  changes?: true;
}

/** Never `approve`, `trust` or `pause`: an agent can start a Claude Code of its own, and type into that. */
const subcommands = new Map<string, Subcommand>([
  ["status", { usage: "status", does: "Where the sessions stand", runs: ["ps"] }],
  ["timeline", { usage: "timeline", does: "What changed, step by step", runs: ["undo", "--list"] }],
  ["diff", { usage: "diff [id]", does: "What a step changed", runs: ["diff"] }],
  ["undo", { usage: "undo [id] [--turn] [--yes]", does: "Take a step back", runs: ["undo"], changes: true }],
  ["check", { usage: "check [gate]", does: "Run the gates", runs: ["check"] }],
]);

/** The host draws the text as Markdown, after the plugin's name. */
function verbatim(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `\n${fence}\n${visible(text)}\n${fence}`;
}

const help = (): string =>
  [
    ...[...subcommands.values()].map(({ usage, does }) => `/tenterhook ${usage.padEnd(28)}${does}`),
    "For any other command, use a terminal of your own.",
  ].join("\n");

const afterUndo =
  "The user ran `tenterhook undo`, so files may differ from what you last saw. Read them again before you change them.";

/** Runs `/tenterhook`, as the command line would in the session's folder. */
export async function runSlashCommand(
  { args, byPerson, session, cwd }: CommandRequest,
  env: Env,
): Promise<CommandReply> {
  const [name = "status", ...rest] = [...args.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(
    ([word, double, single]) => double ?? single ?? word,
  );
  const subcommand = subcommands.get(name);
  // `ps --watch` would never answer.
  if (!subcommand || (name === "status" && rest.length)) return { text: verbatim(help()) };
  if (subcommand.changes && !byPerson) return { text: `Only a person at the prompt can run /tenterhook ${name}.` };
  const command = [process.execPath, programPath("cli.cjs", dirsOf(env)), ...subcommand.runs, ...rest];
  const { stdout, stderr, code, error } = await run(command, {
    cwd,
    env: { ...env, CLAUDE_CODE_SESSION_ID: session, NO_COLOR: "1" },
    timeoutMs: Number.POSITIVE_INFINITY,
  });
  const said = [stdout.trimEnd(), code === 0 && stdout ? "" : (error ?? stderr.trimEnd())];
  return {
    text: verbatim(said.filter(Boolean).join("\n")),
    context: subcommand.changes && code === 0 ? afterUndo : undefined,
  };
}
