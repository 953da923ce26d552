import type { Command } from "commander";
import type { DaemonStatus } from "../../daemon/endpoint.ts";
import { daemonBuilds, daemonStatus, ensureDaemon, stopDaemons } from "../../daemon/transport/socket/client.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import { plural } from "../../lib/text/text.ts";
import { describe, jsonOption } from "../command.ts";
import { print, printJson } from "../output.ts";

function show(status: DaemonStatus | undefined, json?: boolean): void {
  if (json) printJson({ running: Boolean(status), pid: null, ...status });
  else if (!status) print("The daemon is not running. The next hook starts it.");
  else {
    const { pid, build, uptimeMs, events, rssBytes } = status;
    print(
      `Running: pid ${pid}, build ${build}, up ${formatDuration(uptimeMs)}, ${plural(events, "event")}, ${Math.round(rssBytes / 2 ** 20)} MB.`,
    );
  }
}

export default (command: Command): void => {
  const dirs = dirsOf(process.env);
  describe(command, "Plumbing", "Show, start or stop the resident process", "tenterhook daemon status");
  const subcommand = (name: string, summary: string, isDefault = false): Command =>
    describe(command.command(name, { isDefault }), "Plumbing", summary, `tenterhook daemon ${name}`).option(
      ...jsonOption,
    );

  subcommand("status", "Say whether the daemon runs", true).action(async ({ json }) => {
    const others = async (): Promise<DaemonStatus | undefined> =>
      (await Promise.all(daemonBuilds(dirs).map((build) => daemonStatus(dirs, build)))).find(Boolean);
    show((await daemonStatus(dirs)) ?? (await others()), json);
  });
  subcommand("start", "Start the daemon now, instead of at the next hook").action(async ({ json }) => {
    const status = await ensureDaemon(process.env);
    if (!status) throw new Failure(`The daemon did not start. Check that ${dirs.state} is writable.`);
    show(status, json);
  });
  subcommand("stop", "Stop the daemon").action(async ({ json }) => {
    const stopped = await stopDaemons(dirs);
    if (json) printJson({ running: false, pid: null, stopped });
    else print(stopped.length ? `Stopped pid ${stopped.join(", ")}.` : "The daemon was not running.");
  });
};
