import { basename } from "node:path";
import { Argument, type Command } from "commander";
import { findProject } from "../../config/project.ts";
import { type Report, report } from "../../features/status/report.ts";
import { sessionStates } from "../../features/status/table.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { countArgument, describe } from "../command.ts";

interface Options {
  host: string;
  session?: string;
  pid?: number;
}

export default (command: Command): Command =>
  describe(
    command,
    "Sessions and memory",
    "Put another tool's state into ps",
    'tenterhook report waiting "a code from your phone" --host deploy --pid $$',
  )
    .addArgument(new Argument("<state>").choices([...sessionStates, "ended"]))
    .argument("[detail]", "what it waits for, or does", "")
    .option("--host <name>", "the tool's name", "other")
    .option("--session <id>", "tells this tool's runs apart; the project's name by default")
    .option("--pid <pid>", "the session ends when this process does", countArgument)
    .action((state: Report["state"], detail: string, { host, session, pid }: Options) => {
      const project = findProject(process.cwd());
      return report(dirsOf(process.env), project, {
        state,
        detail,
        host,
        pid,
        session: session || basename(project.root),
      });
    });
