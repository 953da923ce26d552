import type { Command } from "commander";
import { stopDaemons } from "../../daemon/transport/socket/client.ts";
import { declaredState } from "../../features/index.ts";
import { currentSessions } from "../../features/status/sessions.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { isWindows } from "../../lib/paths.ts";
import { erase } from "../../store/retention.ts";
import { describe, yesOption } from "../command.ts";
import { confirm, print } from "../output.ts";

const observed = "sessions, shapes, load scores, decisions, refused calls and gate results";

export default (command: Command): Command =>
  describe(command, "Sessions and memory", "Delete all that was observed on this machine", "tenterhook erase --yes")
    .option("--timeline", "also delete every saved version of your files, so that nothing can be undone")
    .option(...yesOption)
    .action(async ({ yes, timeline }: { yes?: boolean; timeline?: boolean }) => {
      const what = timeline ? `${observed}, and the timeline` : observed;
      if (!(await confirm(`Delete all ${what}?`, yes))) throw new Failure("Nothing was deleted.");
      const dirs = dirsOf(process.env);
      const starts = (await currentSessions(dirs, { machine: "" })).map(({ startedAt }) => startedAt - 60_000);
      await erase(dirs, await declaredState(), Math.min(Number.MAX_SAFE_INTEGER, ...starts));
      // Windows cannot delete a database that the daemon has open.
      if (timeline && isWindows) await stopDaemons(dirs);
      if (timeline) await (await import("../../features/timeline/upkeep.ts")).eraseTimeline(dirs, process.env);
      const rest = timeline ? "" : " So do the saved versions of your files, unless you add --timeline.";
      print(`Deleted all ${what}. Notes, waiting calls and the inbox stay.${rest}`);
    });
