import { join } from "node:path";
import { Command, CommanderError, Option } from "commander";
import { Failure, messageOf, UsageError } from "../lib/errors.ts";
import { readText } from "../lib/fs/files.ts";
import { buildId, packageDir } from "../lib/self.ts";
import { visible } from "../lib/text/text.ts";
import { groups, yesOption } from "./command.ts";
import { commandList } from "./command-list.ts";

/** A script can pass `--yes` throughout, without knowing which commands ask. */
function acceptYes(command: Command): void {
  if (command.commands.length) command.commands.forEach(acceptYes);
  else if (!command.options.some(({ long }) => long === "--yes"))
    command.addOption(new Option(...yesOption).hideHelp());
}

/** Where `only` names a command, no other is loaded. */
export async function loadProgram(only?: string): Promise<Command> {
  const program = new Command("tenterhook")
    .description("The hooks runtime for coding agents.")
    .version(buildId().replace(/-\w+$/, ""))
    .addHelpText("after", "\nExample:\n  tenterhook init")
    .showHelpAfterError("Add --help to see the usage.")
    .exitOverride();
  const all = Object.entries(commandList);
  const named = all.filter(([name]) => name === only);
  for (const [name, load] of named.length || only === "--version" || only === "-V" ? named : all)
    (await load()).default(program.command(name));
  acceptYes(program);
  const rank = (command: Command): number => groups.findIndex((group) => command.helpGroup() === `${group}:`);
  (program.commands as Command[]).sort((a, b) => rank(a) - rank(b));
  return program;
}

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const expected = error instanceof Failure || !(error instanceof Error) || "code" in error;
  process.stderr.write(
    `${visible(expected ? messageOf(error) : `Tenterhook hit a fault of its own.\n${error.stack}`)}\n`,
  );
  return error instanceof UsageError ? 2 : 1;
}

/** The one place where errors become messages and exit codes. */
export async function runProgram(args: string[]): Promise<void> {
  // A reader such as `head` may stop early.
  process.stdout.on("error", () => process.exit());
  // The list of commands would load every one of them, so the build saves it.
  const list = /^(-h|--help|help)$/.test(args.join(" ")) && readText(join(packageDir, "dist/help.txt"));
  if (list) return void process.stdout.write(list);
  try {
    const program = await loadProgram(args[0]);
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    process.exitCode = exitCodeFor(error);
  }
}
