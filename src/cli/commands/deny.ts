import type { Command } from "commander";
import { UsageError } from "../../lib/errors.ts";
import { answer } from "../answer.ts";
import { describe, jsonOption } from "../command.ts";

export default (command: Command): Command =>
  describe(command, "Unattended runs", "Refuse a held call", 'tenterhook deny 3fa2 --reason "Bump the version first"')
    .argument("<id>", "the call's id from `tenterhook approvals`, or its start")
    .argument("[reason...]", "the same as --reason")
    .option("-r, --reason <text>", "what the model is told")
    .option(...jsonOption)
    .addOption(command.createOption("-y, --yes").hideHelp())
    .action((id: string, words: string[], { json, reason = "" }: { json?: boolean; reason?: string }) => {
      const note = [reason, ...words].join(" ").trim();
      if (note.length > 4000) throw new UsageError("The reason is over the limit of 4,000 characters.");
      return answer(id, { approve: false, note }, json);
    });
