import type { Command } from "commander";
import { pause } from "../../config/pause.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import { describe, durationArgument } from "../command.ts";
import { print } from "../output.ts";

export default (command: Command): Command =>
  describe(command, "Set up", "Switch everything off for a while, in all your sessions", "tenterhook pause 10m")
    .argument("[time]", "how long (one hour by default)", durationArgument)
    .action((ms: number = 3_600_000) => {
      pause(dirsOf(process.env), ms);
      print(`Paused for ${formatDuration(ms)}: nothing is guarded or gated. \`tenterhook resume\` ends it sooner.`);
    });
