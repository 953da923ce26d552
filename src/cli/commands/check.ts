import type { Command } from "commander";
import { type CheckReport, checkNow } from "../../features/gates/checks/check-now.ts";
import { findingLines } from "../../features/gates/messages.ts";
import { describeGateState } from "../../features/gates/table.ts";
import { Failure, UsageError } from "../../lib/errors.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import { annotationsOf, writeJobSummary } from "../annotations.ts";
import { describe, jsonOption } from "../command.ts";
import { paint, paintVerdict, print, printJson, printTable, progress } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

interface Options {
  base?: string;
  accept?: string | true;
  json?: boolean;
}

async function accept(session: string | true, json: boolean | undefined): Promise<void> {
  const workspace = await currentWorkspace();
  const { inAgentEnv } = await import("../../features/approvals/person.ts");
  if (inAgentEnv(workspace.env))
    throw new Failure(
      "Only a person can accept changes, and this command runs inside an agent's session. Use a terminal of your own.",
    );
  const { acceptConcerns } = await import("../../features/gates/accept.ts");
  const { acceptInResult } = await import("../../runs/accept.ts");
  const { accepted, ...result } = await acceptConcerns(workspace, session === true ? "" : session);
  await acceptInResult(workspace, result.session);
  if (json) return printJson({ ...result, accepted: accepted.map(({ path, text }) => ({ path, text })) });
  print(`Accepted:\n${findingLines(accepted)}\nSession ${result.session.slice(0, 8)} is ${result.status}.`);
}

function printReport({ gates, sessions, base, findings, proof, status }: CheckReport): void {
  printTable(
    gates.map(({ status, name, ms, ending, flaky, old }) => [
      paintVerdict(status),
      name,
      paint("dim", formatDuration(ms)),
      flaky
        ? "flaky: it failed, then passed on the retry"
        : status === "pass"
          ? ""
          : `${ending}${old ? ", as it does on the base" : ""}`,
    ]),
  );
  for (const { name, excerpt, log } of gates.filter((gate) => gate.excerpt && gate.excerpt !== gate.ending)) {
    print("\n", paint("bold", name), `\n${excerpt}\n`, paint("dim", log && `Full log: ${log}`));
  }
  for (const state of sessions) {
    const when = formatDuration(Date.now() - state.at);
    print(`\nSession ${state.session.slice(0, 8)}, ${when} ago: `, paint("yellow", describeGateState(state)));
    for (const concern of state.concerns) print(`  ${concern}`);
  }
  if (!base) return;
  if (findings.length) print(`\nThese changes weaken the checks:\n${findingLines(findings)}`);
  for (const line of proof) print(`\n${line}`);
  print(`\nAgainst ${base.slice(0, 8)}: `, paint(status === "verified" ? "green" : "yellow", status));
}

export default (command: Command): Command =>
  describe(command, "Everyday", "Run the gates now", "tenterhook check", "tenterhook check --base origin/main")
    .argument("[names...]", "only these gates")
    .option("--base <ref>", "judge the branch against this one: its gates, and whether it weakens them")
    .option("--accept [session]", "accept what the last session here, or this one, did to the checks")
    .option(...jsonOption)
    .action(async (names: string[], { json, base, accept: session }: Options) => {
      if (session && (base !== undefined || names.length))
        throw new UsageError("--accept runs no gate, so it takes no names and no --base.");
      if (session) return accept(session, json);
      const workspace = await currentWorkspace();
      const { env, config, policy } = workspace;
      const report = await checkNow(workspace, { names, base }, (running) =>
        progress(`Running ${running.join(", ")}…`),
      );
      if (report.status !== "verified" && report.status !== "unchecked") process.exitCode = 1;
      if (report.untrusted) {
        const effect = policy.pin ? "Its trusted version is in force" : "Its gates do not run";
        progress(`This project's config is not trusted as it stands. ${effect} until you run \`tenterhook trust\`.`);
      }
      if (report.base) writeJobSummary(report, env);
      if (json) return printJson(report);

      if (!config.gates?.length && !process.exitCode)
        print("No gates are set. Add them under `gates:` in .tenterhook/config.yaml.");
      // A check's output must not be taken for commands to CI.
      const pause = report.base && env.GITHUB_ACTIONS ? crypto.randomUUID() : undefined;
      if (pause) print(`::stop-commands::${pause}`);
      printReport(report);
      if (pause) print(`::${pause}::`);
      if (report.base && (env.CI || env.GITHUB_ACTIONS || !process.stdout.isTTY))
        for (const line of annotationsOf(report)) print(line);
    });
