import { Failure } from "../../lib/errors.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { openTables } from "../../store/tables.ts";
import { type Actor, stateFor } from "./gates.ts";
import { loadResults, logEnding, openConcerns, publishGateState, type StandingConcern, standingOf } from "./results.ts";
import { type GateState, listGateStates, receiptTables } from "./table.ts";

/** The person accepts what a session did to the checks, and to protected files: the newest here, or the one named. */
export async function acceptConcerns(
  workspace: Workspace,
  start = "",
): Promise<{ session: string; status: GateState["status"]; accepted: StandingConcern[] }> {
  const filter = { machine: "", limit: start ? 1000 : 50, project: start ? undefined : workspace.project.root };
  for (const state of await listGateStates(await openTables(workspace.dirs, receiptTables), filter)) {
    if (!state.session.startsWith(start)) continue;
    const session = { host: state.host, id: state.session, attended: true, canAsk: false };
    const actor: Actor = { ...workspace, project: { ...workspace.project, root: state.project }, session };
    const results = await loadResults(actor);
    const accepted = await openConcerns(actor, results);
    if (!accepted.length) continue;
    const earlier = (await stateFor(actor).get<string[]>("accepted")) ?? [];
    await stateFor(actor).set("accepted", [...earlier, ...accepted.map(({ stamp }) => stamp)]);
    const standing = await standingOf(actor, results);
    // Work that has met no gate since is no nearer to being verified.
    const judged =
      state.status === "needs review" || (state.status === "not verified" && !(await stateFor(actor).get("cut short")));
    const status = judged ? standing.status : state.status;
    await publishGateState(actor, { ...standing, status }, true);
    await logEnding(
      actor,
      "Stop",
      "accepted",
      `The person accepted: ${accepted.map(({ path, text }) => path ?? text).join(", ")}`,
    );
    return { session: state.session, status, accepted };
  }
  throw new Failure(
    start
      ? `No session that starts with ${start} has changes to accept.`
      : "No recent session here has changes to accept.",
  );
}
