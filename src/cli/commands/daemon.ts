import type { Command } from "commander";
import type { DaemonStatus } from "../../daemon/endpoint.ts";
import { daemonBuilds, daemonStatus, ensureDaemon, stopDaemons } from "../../daemon/transport/socket/client.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { type LogEntry, readLog } from "../../lib/log.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import { plural } from "../../lib/text/text.ts";
import { localTime } from "../../lib/text/time.ts";
import { countArgument, describe, durationArgument, jsonOption } from "../command.ts";
import { paint, print, printJson } from "../output.ts";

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

function printEntry({ at, level, pid, source, message, repeats }: LogEntry): void {
  print(
    paint("dim", `${localTime(at)}  ${pid}  `),
    paint(level === "error" ? "red" : "dim", level.padEnd(5)),
    `  ${source}: ${message.replace(/\n\s*/g, "\n    ")}`,
    repeats ? paint("dim", ` (and ${plural(repeats, "time")} since its last entry)`) : "",
  );
}

interface LogOptions {
  json?: boolean;
  limit: number;
  since?: number;
  errors?: boolean;
}

export default (command: Command): void => {
  const dirs = dirsOf(process.env);
  describe(
    command,
    "Plumbing",
    "Show, start or stop the resident process, or read its log",
    "tenterhook daemon status",
  );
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
    if (!status)
      throw new Failure(
        `The daemon did not start. See \`tenterhook daemon log\`, and check that ${dirs.state} is writable.`,
      );
    show(status, json);
  });
  subcommand("stop", "Stop the daemon").action(async ({ json }) => {
    const stopped = await stopDaemons(dirs);
    if (json) printJson({ running: false, pid: null, stopped });
    else print(stopped.length ? `Stopped pid ${stopped.join(", ")}.` : "The daemon was not running.");
  });
  subcommand("log", "Show the daemon's errors, starts and exits, oldest first")
    .option("-n, --limit <count>", "how many of the latest entries to show", countArgument, 50)
    .option("--since <time>", "only those of the last 10m, 8h, 7d", durationArgument)
    .option("--errors", "only errors")
    .action(({ json, limit, since, errors }: LogOptions) => {
      const matching = readLog(dirs).filter(
        ({ at, level }) => (!since || at >= Date.now() - since) && (!errors || level === "error"),
      );
      const entries = matching.slice(Math.max(0, matching.length - limit));
      if (json) return printJson(entries);
      if (!entries.length)
        print("Nothing to show. With TENTERHOOK_DEBUG=1 in a host's environment, each event is logged.");
      entries.forEach(printEntry);
    });
};
