import type { Config } from "../../config/types.ts";
import type { Env } from "../../lib/dirs.ts";
import { lazy } from "../../lib/memo.ts";
import type { KnownValue } from "../../lib/secrets/search.ts";
import type { Workspace } from "../../sdk/feature.ts";
import type { Analysis } from "../../shell/types.ts";
import type { Breach, ChangedFile } from "./outcome.ts";
import type { Outgoing } from "./secrets/patches.ts";

const known = lazy(() => import("./known.ts"));
const commits = lazy(() => import("./secrets/commits.ts"));
const outcome = lazy(() => import("./outcome.ts"));

/** The values that are secret in a workspace, those in the files of `guard.secrets` included. */
export const secretValues = async (workspace: Omit<Workspace, "policy">): Promise<KnownValue[]> =>
  (await known()).valuesIn(workspace);

/** Looks for secret files in the project's deeper folders now, so that the next call need not. */
export const findSecretFiles = async (workspace: Workspace): Promise<void> => (await known()).refresh(workspace);

/** For a line that has both committed and pushed, what the remotes' commits since a time add. */
export const newlyPushedBy = async (line: Analysis, since: number, env: Env): Promise<Outgoing[]> =>
  (await commits()).newlyPushedBy(line, since, env);

/** Whether the config has anything for `breaches` to find. */
export const judgesOutcome = ({ guard }: Config): boolean =>
  Boolean(guard?.protect?.length || guard?.rules?.some(({ access, content }) => access === "write" || content));

/** The changes, by whatever program, that break `protect` or a rule on writes. */
export const breaches = async (workspace: Workspace, changes: readonly ChangedFile[]): Promise<Breach[]> =>
  (await outcome()).breaches(workspace, changes);
