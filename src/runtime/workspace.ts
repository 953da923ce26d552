import { loadPolicy } from "../config/policy.ts";
import { findProject, type Project, projectFile } from "../config/project.ts";
import type { Parse } from "../config/types.ts";
import { secretValues } from "../features/guard/api.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { normalEnv } from "../lib/env.ts";
import { statOf } from "../lib/fs/files.ts";
import { slashed, within } from "../lib/paths.ts";
import { alsoMask } from "../lib/secrets/mask.ts";
import type { Workspace } from "../sdk/feature.ts";

/** The YAML parser and the schemas are slow to load, so they are imported only when a config file has changed. */
export const parse: Parse = async (text, file, scope) => {
  const [{ parseConfig }, { sections }] = await Promise.all([
    import("../config/parse.ts"),
    import("../features/sections.ts"),
  ]);
  return parseConfig(text, file, scope, sections);
};

const hasPolicy = (project: Project): boolean => statOf(projectFile(project, ".")) !== undefined;

/** A submodule or nested clone with no policy of its own stays under the policy of the project where the session began. */
function projectAt(cwd: string, startedIn: string | undefined): Project {
  const inner = findProject(cwd);
  if (!startedIn || startedIn === cwd || hasPolicy(inner)) return inner;
  const outer = findProject(startedIn);
  return inner.key !== outer.key && within(outer.key, inner.key) && hasPolicy(outer) ? outer : inner;
}

/** `startedIn` is the folder that a session began in, where its host says. */
export async function openWorkspace(folder: string, variables: Env, startedIn?: string): Promise<Workspace> {
  const [cwd, env] = [slashed(folder), normalEnv(variables)];
  const dirs = dirsOf(env);
  const project = projectAt(cwd, startedIn);
  const policy = await loadPolicy(dirs, project, parse);
  const workspace = { cwd, env, dirs, project, policy, config: policy.config };
  alsoMask(`${cwd}\0${Object.values(env).join("\0")}`, () => secretValues(workspace));
  return workspace;
}

/** The same workspace under the managed layer alone. Undefined on a machine that has none. */
export function managedOnly(workspace: Workspace): Workspace | undefined {
  const { managed } = workspace.policy;
  return managed && { ...workspace, policy: managed, config: managed.config };
}
