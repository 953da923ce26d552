import { stripVTControlCharacters } from "node:util";
import type { Command } from "commander";
import { query } from "../../daemon/call.ts";
import { readEvent } from "../../daemon/stdin.ts";
import { describe } from "../command.ts";

export default (command: Command): Command =>
  describe(
    command,
    "Sessions and memory",
    "Print gates, held calls, waiting sessions, load and context used in one line",
    "tenterhook statusline < status.json",
    "tenterhook init --statusline",
  )
    .option("--color", "colour it also for a pipe, such as a status line script of your own")
    .action(async ({ color }: { color?: boolean }) => {
      const input = process.stdin.isTTY ? "" : await readEvent(() => process.stdin);
      const line = await query("statusline", input, process.cwd(), process.env);
      process.stdout.write(`${color || process.stdout.isTTY ? line : stripVTControlCharacters(line)}\n`);
    });
