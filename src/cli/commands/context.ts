import type { Command } from "commander";
import { freshContext, sliceFor } from "../../features/memory/slice.ts";
import { UsageError } from "../../lib/errors.ts";
import { plural } from "../../lib/text/text.ts";
import { countArgument, describe, jsonOption } from "../command.ts";
import { print, printJson, progress } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

async function emit({ json, budget }: { json?: boolean; budget?: number }): Promise<void> {
  if (budget !== undefined && budget < 200) throw new UsageError("Give a budget of at least 200 characters.");
  const slice = await sliceFor(await currentWorkspace(), { budget, claim: freshContext() });
  if (slice.untrusted) progress(`Left out until \`tenterhook trust\`: ${plural(slice.untrusted, "note")}.`);
  if (json) printJson(slice);
  else if (slice.text) print(slice.text);
}

export default function define(command: Command): Command {
  const example = "tenterhook context emit --budget 2000";
  describe(command, "Sessions and memory", "The notes and the hand-over that a session gets at its start", example);
  describe(command.command("emit"), "Sessions and memory", "Print them", example)
    .option("--budget <characters>", "the most to print; 4000, or the config's", countArgument)
    .option(...jsonOption)
    .action(emit);
  return command;
}
