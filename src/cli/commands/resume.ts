import type { Command } from "commander";
import { pausedUntil, resume } from "../../config/pause.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { auditAction } from "../audit-action.ts";
import { describe } from "../command.ts";
import { print } from "../output.ts";

export default (command: Command): Command =>
  describe(command, "Set up", "End a pause", "tenterhook resume").action(async () => {
    const dirs = dirsOf(process.env);
    const wasPaused = pausedUntil(dirs);
    resume(dirs);
    print(wasPaused ? "Resumed." : "Tenterhook was not paused.");
    if (wasPaused) await auditAction({ command: "resume", verdict: "resumed", reason: "Ended a pause." });
  });
