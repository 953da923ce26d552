import { join } from "node:path";
import { dirsOf, type Env } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { readText, statOf } from "../../lib/fs/files.ts";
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
  // A project's committed entries do nothing for someone who never ran `init`.
  if (!statOf(currentLink(dirsOf(env)))) return false;
  const folders = [claudeConfigDir(env), join(env.CLAUDE_PROJECT_DIR ?? "/", facts.projectFolder)];
  return folders.some((folder) => attempt(() => hasOurGuard(folder)));
}
