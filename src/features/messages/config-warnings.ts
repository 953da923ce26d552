import { join } from "node:path";
import { changedSince, configNames, policyFilesOf } from "../../config/trust.ts";
import { describeProblem } from "../../config/types.ts";
import { type Answer, tellUser } from "../../contract/answers.ts";
import { attempt } from "../../lib/errors.ts";
import { listFolder } from "../../lib/fs/files.ts";
import { visible } from "../../lib/text/text.ts";
import { defineFeature, type FeatureExtras, type Workspace } from "../../sdk/feature.ts";

function configProblems({ policy }: Workspace): string[] {
  const lines = policy.problems.slice(0, 5).map(describeProblem);
  return lines.length ? [`${lines.join("\n")} The last good config stays in force.`] : [];
}

function awaitingTrust({ policy, project }: Workspace): string[] {
  if (policy.problems.length) return [];
  const changed = changedSince(policy.pin, attempt(() => policyFilesOf(project)) ?? {});
  if (policy.pin && changed.length) {
    const names = changed.map((name) => `.tenterhook/${name}`).join(", ");
    return [
      `${names} changed since you trusted this project. The trusted version stays in force until you run \`tenterhook trust\`.`,
    ];
  }
  const waits = policy.inert || changed.some((name) => name.startsWith("hooks/"));
  return waits
    ? [
        "This project's .tenterhook folder is not trusted, so only its stricter rules apply. Review it with `tenterhook trust`.",
      ]
    : [];
}

function misnamedFiles({ dirs, project }: Workspace): string[] {
  return [dirs.config, join(project.root, ".tenterhook")].flatMap((folder) =>
    listFolder(folder)
      .filter(
        (name) =>
          /^config(\.local)?\.(ya?ml|json|toml)(\.txt)?$/i.test(name) && !configNames.some((known) => known === name),
      )
      .map((name) => `${join(folder, name)} is not read. The config files are named ${configNames.join(" and ")}.`),
  );
}

const allNotices = (workspace: Workspace): string[] =>
  [configProblems, awaitingTrust, misnamedFiles].flatMap((find) => find(workspace));

const once =
  (find: (workspace: Workspace) => string[]) =>
  (context: FeatureExtras): Answer<"tellUser">[] =>
    find(context)
      .filter(context.firstTime)
      .map((text) => tellUser(`Tenterhook: ${visible(text)}`));

/** Tells the person, once a session, where the config in force is not the one that they wrote. */
export default defineFeature({
  name: "notices",
  on: {
    SessionStart: once(allNotices),
    UserPromptSubmit: once(allNotices),
    PreToolUse: once(configProblems),
    Stop: once(allNotices),
  },
  async health(workspace) {
    const { policy } = workspace;
    const warnings = (name: string, messages: string[], fix: string) =>
      messages.map((message) => ({ name, status: "warning" as const, message, fix }));
    const untrusted = warnings("trust", awaitingTrust(workspace), "Run `tenterhook trust`.");
    return [
      ...policy.problems.map((problem) => ({
        name: "config",
        status: "error" as const,
        message: describeProblem(problem),
        fix: "Correct the file.",
      })),
      ...(policy.problems.length ? [] : [{ name: "config", status: "ok" as const, message: "The config is valid." }]),
      ...warnings("config", misnamedFiles(workspace), "Rename the file."),
      ...(untrusted.length
        ? untrusted
        : [{ name: "trust", status: "ok" as const, message: "Nothing waits for trust." }]),
    ];
  },
});
