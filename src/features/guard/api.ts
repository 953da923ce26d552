import { lazy } from "../../lib/memo.ts";
import type { KnownValue } from "../../lib/secrets/search.ts";
import type { Workspace } from "../../sdk/feature.ts";

const known = lazy(() => import("./known.ts"));

/** The values that are secret in a workspace, those in the files of `guard.secrets` included. */
export const secretValues = async (workspace: Workspace): Promise<KnownValue[]> => (await known()).valuesIn(workspace);

/** Looks for secret files in the project's deeper folders now, so that the next call need not. */
export const findSecretFiles = async (workspace: Workspace): Promise<void> => (await known()).refresh(workspace);
