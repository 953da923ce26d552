import type { Command } from "commander";
import { declaredState } from "../../features/index.ts";
import { currentSessions } from "../../features/status/sessions.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { erase } from "../../store/retention.ts";
import { describe, yesOption } from "../command.ts";
import { confirm, print } from "../output.ts";

const observed = "sessions, shapes, load scores, decisions, refused calls and gate results";

export default (command: Command): Command =>
  describe(command, "Sessions and memory", "Delete all that was observed on this machine", "tenterhook erase --yes")
    .option(...yesOption)
    .action(async ({ yes }: { yes?: boolean }) => {
      if (!(await confirm(`Delete all ${observed}?`, yes))) throw new Failure("Nothing was deleted.");
      const dirs = dirsOf(process.env);
      const starts = (await currentSessions(dirs, { machine: "" })).map(({ startedAt }) => startedAt - 60_000);
      await erase(dirs, await declaredState(), Math.min(Number.MAX_SAFE_INTEGER, ...starts));
      print(`Deleted all ${observed}. Notes, snapshots, waiting calls and the inbox stay.`);
    });
