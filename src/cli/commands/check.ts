import type { Command } from "commander";
import { checkNow } from "../../features/gates/checks/check-now.ts";
import { describeGateState } from "../../features/gates/table.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import { describe, jsonOption } from "../command.ts";
import { paint, paintVerdict, print, printJson, printTable, progress } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

export default (command: Command): Command =>
  describe(command, "Guard and gates", "Run the gates now", "tenterhook check", "tenterhook check lint --json")
    .argument("[names...]", "only these gates")
    .option(...jsonOption)
    .action(async (names: string[], { json }: { json?: boolean }) => {
      // The checks run in process groups of their own, which an exit ends and a signal's default does not.
      for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(1));
      const workspace = await currentWorkspace();
      const report = await checkNow(workspace, names, (running) => progress(`Running ${running.join(", ")}…`));
      const { gates, sessions, untrusted } = report;
      const { pin, problems } = workspace.policy;
      // Gates that were meant to run and did not must not look like a pass.
      const unusable = (untrusted && !(pin && gates.length)) || problems.length > 0;
      if (unusable || gates.some(({ status }) => status !== "pass")) process.exitCode = 1;
      if (untrusted) {
        const effect = pin ? "Its trusted version is in force" : "Its gates do not run";
        progress(`This project's config is not trusted as it stands. ${effect} until you run \`tenterhook trust\`.`);
      }
      if (json) return printJson(report);

      if (!gates.length && !unusable) print("No gates are set. Add them under `gates:` in .tenterhook/config.yaml.");
      printTable(
        gates.map(({ status, name, ms, ending, flaky }) => [
          paintVerdict(status),
          name,
          paint("dim", formatDuration(ms)),
          flaky ? "flaky: it failed, then passed on the retry" : status === "pass" ? "" : ending,
        ]),
      );
      for (const { name, excerpt, log } of gates.filter((gate) => gate.excerpt)) {
        print("\n", paint("bold", name), `\n${excerpt}\n`, paint("dim", log && `Full log: ${log}`));
      }
      for (const state of sessions) {
        const when = formatDuration(Date.now() - state.at);
        print(`\nSession ${state.session.slice(0, 8)}, ${when} ago: `, paint("yellow", describeGateState(state)));
        for (const concern of state.concerns) print(`  ${concern}`);
      }
    });
