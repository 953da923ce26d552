import type { Command } from "commander";
import { eraseLoad } from "../../features/load/upkeep.ts";
import { eraseSessions } from "../../features/status/upkeep.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { eraseRecords } from "../../runtime/erase.ts";
import { describe, yesOption } from "../command.ts";
import { confirm, print } from "../output.ts";

const observed = "sessions, shapes, load scores, decisions and gate results";

export default (command: Command): Command =>
  describe(command, "Sessions and memory", "Delete all that was observed on this machine", "tenterhook erase --yes")
    .option(...yesOption)
    .action(async ({ yes }: { yes?: boolean }) => {
      if (!(await confirm(`Delete all ${observed}?`, yes))) throw new Failure("Nothing was deleted.");
      const dirs = dirsOf(process.env);
      await eraseLoad(dirs);
      await eraseRecords(dirs, await eraseSessions(dirs));
      print(`Deleted all ${observed}. Notes, snapshots, waiting calls and the inbox stay.`);
    });
