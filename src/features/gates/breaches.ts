// Holds `guard.protect`, and the guard's rules on what is written, by what a call really changed.

import { type Answer, tellModel, tellUser } from "../../contract/answers.ts";
import { joinPath, pathWithin } from "../../lib/paths.ts";
import { namesOutOf, visible } from "../../lib/text/text.ts";
import { callKey } from "../../sdk/call.ts";
import type { AfterContext } from "../../sdk/ended.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { breaches } from "../guard/api.ts";
import { changesBy } from "../timeline/api.ts";
import { messagePrefix } from "./budget.ts";
import { addedText, type Change, editOf } from "./changes/change.ts";
import { asChange, changesOf, ownChanges, type Work } from "./changes/ledger.ts";
import { asStanding } from "./examine.ts";
import { type Actor, whoOf } from "./gates.ts";
import { breachLines } from "./messages.ts";
import { type GateResult, placeOf } from "./results.ts";
import type { Concern } from "./weakening/finding.ts";

async function breachesIn(
  workspace: Workspace,
  { project }: Actor,
  changes: Change[],
): Promise<(Concern & { rule: string })[]> {
  const files = changes.map((change) => ({
    path: joinPath(project.root, change.path),
    added: async () => addedText(await editOf(change)),
  }));
  return (await breaches({ ...workspace, project }, files)).map(({ path: file, rule, reason }) => {
    const path = pathWithin(project.root, file) ?? file;
    return { key: `${rule} ${path}`, paths: [path], path, rule, text: reason };
  });
}

/** The rules that the work breaks as it now stands. */
export async function ruleResult(workspace: Workspace, work: Work): Promise<GateResult> {
  const changes = await changesOf(work, undefined, () => true);
  const concerns = await asStanding(work, await breachesIn(workspace, work.actor, changes), changes);
  return { ...placeOf(work.actor), gate: "", from: "rules", status: "pass", summary: "", concerns };
}

/** Tells both at once, while the agent still knows what it did. */
export async function afterCall(context: AfterContext): Promise<Answer<"tellModel" | "tellUser">[]> {
  const made = await changesBy(context, whoOf(context), { calls: [callKey(context.call)] });
  const broken = await breachesIn(
    context,
    context,
    made.map((change) => asChange(context, change)),
  );
  if (!broken.length) return [];
  // The call may have put the file back.
  const net = (await ownChanges(context)).filter(({ path }) => broken.some((one) => one.path === path));
  const standing = await breachesIn(
    context,
    context,
    net.map((change) => asChange(context, change)),
  );
  if (!standing.length) return [];
  const paths = [...new Set(standing.map(({ path = "" }) => path))];
  return [
    tellModel(`${messagePrefix} ${breachLines(standing)}`),
    tellUser(
      visible(
        `Tenterhook: a call changed ${namesOutOf(paths.slice(0, 3), paths.length)}, against a rule of the guard. \`tenterhook undo\` takes it back.`,
      ),
    ),
  ];
}
