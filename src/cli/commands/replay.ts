import type { Command } from "commander";
import { changedSince, policyFilesOf } from "../../config/trust.ts";
import { describeProblem } from "../../config/types.ts";
import { replay } from "../../engine/replay.ts";
import { recordingFile } from "../../features/recorder/recording.ts";
import { Failure } from "../../lib/errors.ts";
import { plural } from "../../lib/text/text.ts";
import { describe, jsonOption } from "../command.ts";
import { paint, paintVerdict, print, printJson, progress } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

async function run(named: string | undefined, { draft, json }: { draft?: boolean; json?: boolean }): Promise<void> {
  const workspace = await currentWorkspace({ quiet: true });
  const { dirs, project, policy } = workspace;
  if (policy.problems.length)
    throw new Failure(`${policy.problems.map(describeProblem).join("\n")}\nNothing was replayed.`);
  const file = recordingFile(named, dirs, project);
  const working = policyFilesOf(project);
  if (!draft && changedSince(policy.pin, working).length)
    progress("Of the edits that wait for `tenterhook trust`, only the stricter rules apply. --draft applies them all.");
  const { events, skipped, changes } = await replay(file, workspace, draft ? working : policy.pin?.files);
  if (changes.length) process.exitCode = 1;
  if (json) return printJson({ file, events, skipped, changes });
  for (const { line, event, summary, before, after, reason } of changes) {
    print(
      paintVerdict(before),
      " → ",
      paintVerdict(after),
      `  ${event}  `,
      paint("bold", summary),
      paint("dim", `  line ${line}`),
    );
    if (reason) print(reason.replace(/^/gm, "    "));
  }
  print(
    `${plural(changes.length, "verdict")} changed in ${plural(events, "event")}${skipped ? `, ${skipped} of them skipped` : ""}.`,
  );
}

export default (command: Command): Command =>
  describe(
    command,
    "Anyone's hooks",
    "Judge recorded events by today's rules and hooks, and show each verdict that changed",
    "tenterhook replay --draft",
  )
    .argument("[file]", "a recording; this project's newest by default")
    .option("--draft", "use the config and hooks of the working copy, trusted or not")
    .option(...jsonOption)
    .action(run);
