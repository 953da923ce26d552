import { isOlder, modsSince } from "../contract/versions.ts";
import { claudeVersion } from "../hosts/claude/version.ts";
import { hostNamed } from "../hosts/index.ts";
import { modFolder } from "../hosts/paths.ts";
import { lastPrompt } from "../runtime/last-event.ts";
import type { Check, Workspace } from "../sdk/feature.ts";
import { isModCurrent } from "./mod.ts";
import type { Target } from "./records.ts";
import { subscriptionsOf } from "./subscriptions.ts";

const name = "outputs";

const withoutMod =
  "a failing call's output is masked only if it is a command's, and a skill's output and a fetched page are not masked";

async function modCheck({ env, dirs }: Workspace): Promise<Check> {
  const warning = (cause: string, fix: string): Check => ({
    name,
    status: "warning",
    message: `${cause}, so ${withoutMod}.`,
    fix,
  });
  const version = await claudeVersion(env);
  if (version && isOlder(version, modsSince))
    return warning(`Claude Code ${version} is too old for the mod`, "Update Claude Code.");
  if (!isModCurrent(env))
    return warning(`The mod in ${modFolder(env)} is missing or not this build's`, "Run `tenterhook init`.");
  if (lastPrompt(dirs, "claude")?.replaces === "successes")
    return warning(
      "Claude Code had not loaded the mod at the last prompt",
      "Start a new session. If this stays, update Claude Code, and see in /plugin whether the mod is switched off.",
    );
  return { name, status: "ok", message: "With the mod, every output in Claude Code can be masked." };
}

/** Which outputs can be masked in a host, as it is set up here. */
export async function outputChecks(target: Target, workspace: Workspace): Promise<Check[]> {
  const subscriptions = await subscriptionsOf(target, workspace);
  if (!subscriptions.some(({ event, tools, dispensable }) => event === "PostToolUse" && !tools && !dispensable))
    return [];
  const { title, replaces, outputLimit } = hostNamed(target.host);
  if (target.host === "claude") return [await modCheck(workspace)];
  if (replaces === "nothing") {
    const message = `${title} cannot replace an output, so nothing in it is masked. Calls that predictably print a secret are refused.`;
    return [{ name, status: "warning", message }];
  }
  return [{ name, status: "ok", message: `Calls' outputs in ${title} can be masked. ${outputLimit ?? ""}`.trim() }];
}
