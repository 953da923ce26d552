import { findNodeAtLocation } from "jsonc-parser";
import { eventSince, isOlder } from "../contract/versions.ts";
import { parseSettings } from "../engine/settings-file.ts";
import { formatPath } from "../engine/validate.ts";
import { claudeVersion } from "../hosts/claude/version.ts";
import type { Subscription } from "../hosts/host.ts";
import type { Env } from "../lib/dirs.ts";
import { Failure } from "../lib/errors.ts";
import { treeOf } from "../lib/text/json-edit.ts";
import { positionAt } from "../lib/text/text.ts";
import type { Target } from "./records.ts";

/** False if its version cannot be told. */
export const claudeIsOlder = async (than: string, env: Env): Promise<boolean> =>
  isOlder((await claudeVersion(env)) ?? than, than);

/** For an event that it does not know, Claude Code warns at every start, and an old one drops the whole settings file. */
export async function knownToClaude(subscriptions: Subscription[], env: Env): Promise<Subscription[]> {
  const version = await claudeVersion(env);
  if (!version) return subscriptions;
  return subscriptions.filter(({ event }) => !isOlder(version, eventSince[event]));
}

/** Throws if Claude Code would ignore these settings, and with them our entries. */
export function requireUsable({ file, scope }: Target, text: string): void {
  const problem = parseSettings({ file, scope }, text).problems.find(({ voidsFile }) => voidsFile);
  if (!problem) return;
  const tree = treeOf(text, file);
  const node =
    findNodeAtLocation(tree, [...problem.path]) ?? findNodeAtLocation(tree, problem.path.slice(0, -1)) ?? tree;
  const { line, column } = positionAt(text, node.offset);
  throw new Failure(
    `${file}:${line}:${column}  ${formatPath(problem.path)}: ${problem.message}\nClaude Code ignores the whole file for this, so no hook in it runs. Mend it, or try \`tenterhook doctor --fix\`. Nothing was changed.`,
  );
}
