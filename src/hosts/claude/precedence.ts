import { join } from "node:path";
import { dirsOf, type Env } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { readText, statOf } from "../../lib/fs/files.ts";
import { ancestors } from "../../lib/git/repo.ts";
import { findProgram } from "../../lib/process/programs.ts";
import { currentLink } from "../../lib/self.ts";
import { isOwnHandler, pluginRoute } from "../own-entry.ts";
import { claudeConfigDir } from "../paths.ts";
import facts from "./facts.ts";
import type { Settings } from "./mod/api.ts";

function hasOurGuard(folder: string): boolean {
  const { hooks }: Settings = JSON.parse(readText(join(folder, facts.hookFile)) ?? "{}");
  return hooks?.PreToolUse?.some((group) => group.hooks?.some(isOwnHandler)) ?? false;
}

/** Whether another of our registrations serves this session, so that the entries of this route have nothing to do. */
export function standsDown(route: string | undefined, env: Env): boolean {
  if (route !== pluginRoute) return false;
  const project = env.CLAUDE_PROJECT_DIR ?? "/";
  const guards = (folder: string): boolean => attempt(() => hasOurGuard(folder)) ?? false;
  const isInstalled = statOf(currentLink(dirsOf(env))) !== undefined;
  if (isInstalled && guards(claudeConfigDir(env))) return true;
  return guards(join(project, facts.projectFolder)) && (isInstalled || packageFor(project, env) !== undefined);
}

/** What a committed entry runs for someone who never ran `init`. */
export const packageFor = (project: string, env: Env): string | undefined =>
  ancestors(project)
    .map((folder) => join(folder, "node_modules/tenterhook"))
    .find((folder) => statOf(join(folder, "dist/hook.sh"))) ?? findProgram("tenterhook", env);
