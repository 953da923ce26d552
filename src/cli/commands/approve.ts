import type { Command } from "commander";
import { answer } from "../answer.ts";
import { describe, jsonOption } from "../command.ts";

export default (command: Command): Command =>
  describe(command, "Unattended runs", "Let a held call run, once", "tenterhook approve 3fa2")
    .argument("<id>", "the call's id from `tenterhook approvals`, or its start")
    .option(...jsonOption)
    .addOption(command.createOption("-y, --yes").hideHelp())
    .action((id: string, { json }: { json?: boolean }) => answer(id, { approve: true }, json));
