import { resolve } from "node:path";
import { attempt, Failure, UsageError } from "../lib/errors.ts";
import { readText } from "../lib/fs/files.ts";
import { isRecord } from "../lib/text/text.ts";

const refused = [
  { flags: "--bare --safe-mode", why: "it switches hooks off, so nothing would be guarded or held" },
  { flags: "--output-format --input-format", why: "`run` reads the host's output itself. Use `run --json`" },
  {
    flags: "--resume -r --continue -c --session-id --fork-session --from-pr --teleport",
    why: "a run is a session of its own",
  },
  {
    flags: "--bg --background --cloud --environment --desktop --remote-control --tmux",
    why: "the session would leave this process",
  },
];

export interface HostFlags {
  /** All but the two below, which a run passes too. */
  args: string[];
  settings: Record<string, unknown>;
  budgetUsd?: number;
}

function readSettings(value: string, cwd: string): Record<string, unknown> {
  const inline = value.trimStart().startsWith("{");
  const text = inline ? value : readText(resolve(cwd, value));
  if (text === undefined) throw new Failure(`--settings: there is no file ${resolve(cwd, value)}.`);
  const settings: unknown = attempt(() => JSON.parse(text));
  if (!isRecord(settings)) throw new Failure(`--settings: ${inline ? "the value" : value} is not a JSON object.`);
  return settings;
}

export function dollars(text: string): number {
  const amount = Number(text.replace(/^\$/, ""));
  if (amount > 0 && Number.isFinite(amount)) return amount;
  throw new UsageError(`"${text}" is not a spending limit. Give dollars above zero, like 5 or 0.50.`);
}

/** The flags that the person gave for Claude Code. */
export function readHostFlags(given: readonly string[], cwd: string): HostFlags {
  const read: HostFlags = { args: [], settings: {} };
  const rest = [...given];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [flag = "", value] = word.split(/=(.*)/s);
    const why = refused.find(({ flags }) => flags.split(" ").includes(flag))?.why;
    if (why) throw new UsageError(`${flag} cannot be passed to the host: ${why}.`);
    if (flag === "--settings") read.settings = readSettings(value ?? rest.shift() ?? "{", cwd);
    else if (flag === "--max-budget-usd") read.budgetUsd = dollars(value ?? rest.shift() ?? "");
    else read.args.push(word);
  }
  return read;
}
