import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type PolicyFiles, writePin } from "../config/trust.ts";
import type { HookEvent } from "../contract/events.ts";
import type { Outcome } from "../contract/outcome.ts";
import { librariesOf } from "../features/user-hooks/custom.ts";
import { dirsOf } from "../lib/dirs.ts";
import { answer } from "../runtime/answer.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import type { Feature, Workspace } from "../sdk/feature.ts";
import { withoutLiveSession } from "./simulate.ts";

export interface Trial extends Workspace {
  /** Undefined for an event that cannot be read. No watcher runs. */
  judge(event: HookEvent, features: readonly Feature[]): Promise<Outcome | undefined>;
}

/**
 * Judges events as if the project's files were trusted as `files`, in a state folder that is then deleted.
 * So nothing is logged, trusted or remembered, and a pause changes nothing.
 */
export async function withTrial<T>(
  real: Workspace,
  files: PolicyFiles | undefined,
  work: (trial: Trial) => Promise<T>,
): Promise<T> {
  const scratch = mkdtempSync(join(tmpdir(), "tenterhook-trial-"));
  const env = { ...withoutLiveSession(real.env), XDG_STATE_HOME: scratch };
  try {
    if (files) writePin(dirsOf(env), real.project, files);
    const workspace = await openWorkspace(real.cwd, env);
    const judge: Trial["judge"] = async (event, features) =>
      (await answer({ route: "claude", body: JSON.stringify(event), env }, { resident: false, features })).seen
        ?.outcome;
    return await work({ ...workspace, judge }).finally(() => {
      for (const { pool } of librariesOf(workspace.policy, workspace.dirs)) pool.retire();
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}
