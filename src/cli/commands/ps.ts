import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { HeldCall } from "../../features/approvals/table.ts";
import { heldCallRow } from "../../features/approvals/table.ts";
import { withHubWaits } from "../../features/status/held.ts";
import { currentSessions } from "../../features/status/sessions.ts";
import { dedupeSessions, type SessionRow, sessionRow } from "../../features/status/table.ts";
import { type Dirs, dirsOf } from "../../lib/dirs.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import { clip, oneLine, visible } from "../../lib/text/text.ts";
import { describe, jsonOption } from "../command.ts";
import { fromHub } from "../from-hub.ts";
import { paint, print, printJson, printTable, progress, type Text } from "../output.ts";

interface Options {
  json?: boolean;
  watch?: boolean;
  all?: boolean;
}

const styles = { waiting: "yellow", working: "green", idle: "dim" } as const;
const headings = ["SESSION", "HOST", "PROJECT", "BRANCH", "STATE", "FOR", "AGENTS", "GATES", "LOAD", "DETAIL"];

function cellsOf(row: SessionRow, home: string): Text[] {
  const { machine, session, host, project, branch, state, since, subagents, gates, load, detail, endedAt } = row;
  return [
    /^[\da-f]{8}-/.test(session) ? session.slice(0, 8) : clip(session, 24),
    host,
    machine ? `${machine}:${project}` : project.startsWith(`${home}/`) ? `~${project.slice(home.length)}` : project,
    clip(branch, 30) || "-",
    paint(styles[state], endedAt ? "ended" : state),
    formatDuration(Math.max(1000, Date.now() - since)),
    subagents ? String(subagents) : "-",
    gates
      ? paint(gates === "verified" ? "green" : /^(not verified|refused)/.test(gates) ? "red" : "yellow", gates)
      : "-",
    String(load),
    clip(oneLine(detail), 80),
  ];
}

function show(rows: SessionRow[], home: string): void {
  if (rows.length) printTable([headings.map((text) => paint("dim", text)), ...rows.map((row) => cellsOf(row, home))]);
  else print("No sessions are running.");
}

/** This machine's sessions and its hub's, and why the hub's are missing if they are. */
async function read(dirs: Dirs, all = false): Promise<{ rows: SessionRow[]; problem: string }> {
  let problem = "";
  const note = (line: string): void => {
    problem = line;
  };
  const dayAgo = Date.now() - 86_400_000;
  const endedSince = all ? dayAgo : undefined;
  const [reported, held] = await Promise.all([
    fromHub<SessionRow>(dirs, "sessions", sessionRow, { endedSince }, note),
    fromHub<HeldCall>(dirs, "approvals", heldCallRow, {}, note),
  ]);
  // The hub may not have heard yet that one of this machine's sessions has ended.
  const own = await currentSessions(dirs, { endedSince: reported.length ? dayAgo : endedSince });
  const rows = dedupeSessions([...own, ...reported.map((row) => ({ ...row, machine: row.machine || "hub" }))]);
  return { rows: withHubWaits(rows, held).filter(({ endedAt }) => all || !endedAt), problem };
}

/** A terminal is redrawn in place. A pipe gets the list again whenever it has changed, JSON on one line. */
async function follow(dirs: Dirs, { all, json }: Options): Promise<never> {
  for (let last = ""; ; await sleep(500)) {
    const { rows, problem } = await read(dirs, all);
    const current = problem + JSON.stringify(rows.map((row) => ({ ...row, seenAt: 0, changedAt: 0 })));
    const inPlace = process.stdout.isTTY && !json;
    if (current === last && !inPlace) continue;
    last = current;
    process.stdout.cork();
    if (inPlace) process.stdout.write("\x1b[H\x1b[J");
    if (json) print(visible(JSON.stringify(rows)));
    else show(rows, dirs.home);
    process.stdout.uncork();
    if (problem) progress(problem);
  }
}

export default (command: Command): Command =>
  describe(command, "Everyday", "List the sessions, those that wait for you first", "tenterhook ps --watch")
    .option("-w, --watch", "keep the list up to date")
    .option("-a, --all", "also those that ended in the last 24 hours")
    .option(...jsonOption)
    .action(async (options: Options) => {
      const dirs = dirsOf(process.env);
      if (options.watch) return follow(dirs, options);
      const { rows, problem } = await read(dirs, options.all);
      if (options.json) printJson(rows);
      else show(rows, dirs.home);
      if (problem) progress(problem);
    });
