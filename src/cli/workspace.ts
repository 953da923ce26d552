import { describeProblem } from "../config/types.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import type { Workspace } from "../sdk/feature.ts";
import { progress } from "./output.ts";

/** The workspace that the command runs in. A broken config is reported, and the last good one stands in. */
export async function currentWorkspace({ quiet = false } = {}): Promise<Workspace> {
  const workspace = await openWorkspace(process.cwd(), process.env);
  for (const problem of quiet ? [] : workspace.policy.problems)
    progress(`${describeProblem(problem)} The last good config stays in force.`);
  return workspace;
}
