import type { Command } from "commander";
import { backendsForPerson } from "../../features/approvals/backend/index.ts";
import { optionsForPerson } from "../../features/approvals/backend/types.ts";
import { describeOutcome, factLinesOf } from "../../features/approvals/state.ts";
import type { HeldCall } from "../../features/approvals/table.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import { indented } from "../../lib/text/text.ts";
import { localTime } from "../../lib/text/time.ts";
import { countArgument, describe, jsonOption } from "../command.ts";
import { orNone } from "../from-hub.ts";
import { paint, print, printJson } from "../output.ts";

interface Options {
  json?: boolean;
  all?: boolean;
  limit: number;
}

function show(held: HeldCall): void {
  const { id, state, at, decidedAt, expiresAt, machine, cwd, summary, reason, note, facts } = held;
  const waits = state === "pending";
  const when = waits ? `${formatDuration(expiresAt - Date.now())} left` : localTime(decidedAt ?? at);
  const style = waits ? "yellow" : state === "approved" ? "green" : "red";
  print(
    id,
    "  ",
    paint(style, describeOutcome(held)),
    `  ${when}  `,
    paint("dim", machine ? `${machine}:${cwd}` : cwd),
  );
  print(paint("bold", indented(summary)));
  if (facts.cause) print(indented("Held for: "), paint("bold", facts.cause));
  const answers = [note && `The answer: ${note}`, facts.overruled && `Too late to count: ${facts.overruled}`];
  print(indented([reason, ...factLinesOf(held), ...answers].filter(Boolean).join("\n")));
  for (const line of facts.diff?.split("\n") ?? [])
    print(paint(line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "dim", `    ${line}`));
}

export default (command: Command): Command =>
  describe(command, "Unattended runs", "List the calls that wait for your answer", "tenterhook approvals")
    .option("-a, --all", "also those that were answered or expired")
    .option("-n, --limit <count>", "how many to show", countArgument, 1000)
    .option(...jsonOption)
    .action(async ({ json, all, limit }: Options) => {
      const backends = await backendsForPerson(optionsForPerson(process.env));
      const lists = await Promise.all(backends.map((backend) => orNone(backend.list({ all, limit }))));
      // This machine knows how its calls ended before its hub does.
      const unique = new Map(
        lists
          .flat()
          .toReversed()
          .map((held) => [held.id, held]),
      );
      const calls = [...unique.values()].sort((a, b) => b.at - a.at).slice(0, limit);
      if (json) return printJson(calls);
      calls.forEach(show);
      if (!calls.length) print(all ? "No call has been held." : "No call waits for you.");
      else if (!all) print(paint("dim", "\nAnswer with `tenterhook approve ID` or `tenterhook deny ID`."));
    });
