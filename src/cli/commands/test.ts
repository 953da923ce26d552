import type { Command } from "commander";
import { runAllExamples, type Suite } from "../../engine/run-examples.ts";
import { oneLine, plural } from "../../lib/text/text.ts";
import { describe, jsonOption } from "../command.ts";
import { paint, print, printJson } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

function printSuite({ kind, name, file, results }: Suite): void {
  print(paint("bold", name), paint("dim", `  ${file ?? kind}${results.length ? "" : "  has no examples"}`));
  for (const { ok, example, expect, got, reason } of results) {
    print("  ", ok ? paint("green", "ok    ") : paint("red", "FAILED"), `  ${expect.padEnd(5)}  ${oneLine(example)}`);
    if (!ok) print(`          got ${got}${reason && `: ${oneLine(reason)}`}`);
  }
}

async function test({ json }: { json?: boolean }): Promise<void> {
  const { suites, problems } = await runAllExamples(await currentWorkspace({ quiet: true }));
  const results = suites.flatMap((suite) => suite.results);
  const passed = results.filter(({ ok }) => ok).length;
  const failed = results.length - passed;
  if (failed || problems.length) process.exitCode = 1;
  if (json) return printJson({ passed, failed, problems, suites });
  suites.forEach(printSuite);
  for (const problem of problems) print(paint("red", problem));
  if (!suites.length && !problems.length)
    return print("There is nothing to test: no hook in .tenterhook/hooks, and no guard rule.");
  print(
    `\n${passed} passed, ${failed} failed${problems.length ? `, ${plural(problems.length, "problem")} in the files` : ""}.`,
  );
}

export default (command: Command): Command =>
  describe(
    command,
    "Anyone's hooks",
    "Run the examples of the hooks and rules in the working copy, trusted or not",
    "tenterhook test",
  )
    .option(...jsonOption)
    .action(test);
