import type { Project } from "../../config/project.ts";
import { type Answer, block, tellUser } from "../../contract/answers.ts";
import { visible } from "../../lib/text/text.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { messagePrefix, promptOf } from "./budget.ts";
import { callsOf } from "./changes/journal.ts";
import { loadLedger } from "./changes/ledger.ts";
import { loadGateState, publishGateState } from "./results.ts";

/** A stop inside a nested repository with a config of its own meets only that config. The work around it is not done. */
export async function returnToOuter(
  context: FeatureContext<"Stop">,
  outer: Project,
): Promise<Answer<"block" | "tellUser">[]> {
  const ledger = await loadLedger({ ...context, project: outer });
  if (!ledger || (!ledger.owed.length && callsOf(context).length === ledger.calls)) return [];
  // The outer project's verdict would take the place of this one.
  if ((await loadGateState(context))?.status === "not verified") return [];
  const problem = visible(`the checks of ${outer.root} cannot run from the repository inside it.`);
  if (context.firstTime(`outer ${await promptOf(context, context.event.prompt_id)}`))
    return [block(`${messagePrefix} ${problem} Change back to that folder, and then finish.`, "gates.elsewhere")];
  await publishGateState(context, { status: "not verified" });
  return [tellUser(`Tenterhook: not verified: ${problem}`)];
}
