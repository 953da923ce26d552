import { loadPolicy } from "../config/policy.ts";
import { findProject } from "../config/project.ts";
import type { Parse } from "../config/types.ts";
import type { Workspace } from "../sdk/feature.ts";
import { dirsOf, type Env } from "../system/dirs.ts";

/** The parsers and schemas take longer to load than a verdict may, so they load only for a file that has changed. */
export const parse: Parse = async (text, file, scope) => {
  const [{ parseConfig }, { sections }] = await Promise.all([
    import("../config/parse.ts"),
    import("../features/sections.ts"),
  ]);
  return parseConfig(text, file, scope, sections);
};

export async function openWorkspace(cwd: string, env: Env): Promise<Workspace> {
  const dirs = dirsOf(env);
  const project = findProject(cwd);
  const policy = await loadPolicy(dirs, project, parse);
  return { cwd, env, dirs, project, policy, config: policy.config };
}
