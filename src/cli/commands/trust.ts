import type { Command } from "commander";
import { changedSince, countNotes, policyFilesOf, removePin, trustsNotes, writePin } from "../../config/trust.ts";
import { describeProblem } from "../../config/types.ts";
import { refreshRegistrations } from "../../install/registration.ts";
import { Failure } from "../../lib/errors.ts";
import { plural } from "../../lib/text/text.ts";
import { auditAction } from "../audit-action.ts";
import { describe, yesOption } from "../command.ts";
import { printDiff } from "../diff.ts";
import { confirm, print } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

async function trust({ yes, revoke }: { yes?: boolean; revoke?: boolean }): Promise<void> {
  const { dirs, project, policy } = await currentWorkspace({ quiet: true });
  if (revoke) {
    removePin(dirs, project);
    print(`${project.key} is no longer trusted.`);
    await auditAction({ command: "trust", verdict: "revoked", reason: "Stopped trusting the project." });
  } else {
    if (policy.problems.length)
      throw new Failure(`${policy.problems.map(describeProblem).join("\n")}\nNothing was trusted.`);
    const files = policyFilesOf(project);
    const changed = changedSince(policy.pin, files);
    for (const name of changed) printDiff(`.tenterhook/${name}`, policy.pin?.files[name], files[name]);
    const isNew = changed.length || !policy.pin || policy.pin.byInit;
    if (isNew) {
      const notes = countNotes(project);
      if (notes && !trustsNotes(policy.pin))
        print(
          `.tenterhook/memory holds ${plural(notes, "note")} for the agent. \`tenterhook memory list\` shows them.`,
        );
      if (!(await confirm("Let this project run its commands and hooks, and give its notes to the agent?", yes)))
        throw new Failure("Nothing was trusted.");
    }
    writePin(dirs, project, files);
    print(`${project.key} is trusted as it stands.`);
    const reason = `Trusted ${changed.map((name) => `.tenterhook/${name}`).join(", ") || "the project"}.`;
    if (isNew) await auditAction({ command: "trust", verdict: "trusted", reason });
  }
  for (const file of await refreshRegistrations(await currentWorkspace({ quiet: true })))
    print(`Brought the entries in ${file} up to date.`);
}

export default (command: Command): Command =>
  describe(command, "Set up", "Show this project's config and hooks, and accept them as they stand", "tenterhook trust")
    .option("--revoke", "stop trusting this project")
    .option(...yesOption)
    .action(trust);
