import type { Command } from "commander";
import { isManagedMachine } from "../../config/managed.ts";
import { pause } from "../../config/pause.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import { auditAction } from "../audit-action.ts";
import { describe, durationArgument } from "../command.ts";
import { print } from "../output.ts";

export default (command: Command): Command =>
  describe(command, "Set up", "Switch everything off for a while, in all your sessions", "tenterhook pause 10m")
    .argument("[time]", "how long (one hour by default)", durationArgument)
    .action(async (ms: number = 3_600_000) => {
      pause(dirsOf(process.env), ms);
      const effect = isManagedMachine()
        ? "only this machine's managed policy stays in force"
        : "nothing is guarded or gated";
      print(`Paused for ${formatDuration(ms)}: ${effect}. \`tenterhook resume\` ends it sooner.`);
      await auditAction({ command: "pause", verdict: "paused", reason: `Paused for ${formatDuration(ms)}.` });
    });
