import type { Command } from "commander";
import { loadReport } from "../../features/load/report.ts";
import type { LoadPoint } from "../../features/load/table.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import { describe, jsonOption } from "../command.ts";
import { paint, print, printJson, printTable } from "../output.ts";

const bars = "·▁▂▃▄▅▆▇█";

function printDay(day: LoadPoint[]): void {
  const clock = (at: number): string => new Date(at).toTimeString().slice(0, 5).padEnd(12);
  print(`The last 24 hours, with a peak of ${Math.max(...day.map(({ load }) => load))}:`);
  print(paint("cyan", day.map(({ load }) => bars[Math.ceil((load / 100) * (bars.length - 1))]).join("")));
  print(
    paint(
      "dim",
      `${day
        .map(({ at }, step) => (step % 12 ? "" : clock(at)))
        .join("")
        .slice(0, 45)}now`,
    ),
  );
}

export default (command: Command): Command =>
  describe(command, "Sessions and memory", "Show the load index, the signals behind it and the day", "tenterhook load")
    .option("--session <id>", "this session's, by the start of its id; by default the highest")
    .option(...jsonOption)
    .action(async (options: { json?: boolean; session?: string }) => {
      const report = await loadReport(dirsOf(process.env), options.session);
      if (options.json) return printJson(report);
      const { index, session, scoredAt, left, signals, day } = report;
      print(paint("bold", `Load ${index} of 100`));
      if (scoredAt === null)
        print(`${options.session ? "That session was not" : "No session was"} scored in the last two hours.`);
      else {
        const rested = left < 1 ? ` Rest has left ${Math.round(left * 100)}% of these points.` : "";
        print(`Session ${session}, scored ${formatDuration(Math.max(1000, Date.now() - scoredAt))} ago.${rested}\n`);
        printTable(
          signals.map(({ kind, text, points, most }) => [
            paint("dim", kind),
            points ? text : paint("dim", text),
            paint(points ? "bold" : "dim", `${String(points).padStart(2)} of ${most}`),
          ]),
        );
      }
      print();
      printDay(day);
    });
