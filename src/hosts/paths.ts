import { join, resolve } from "node:path";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { modName } from "./claude/facts.ts";
import { facts, type HostFacts } from "./facts.ts";

export type SettingsScope = "user" | "project";

export function userFolderOf({ userFolder: { name, variable, homeVariable } }: HostFacts, env: Env): string {
  return resolve((variable && env[variable]) || join((homeVariable && env[homeVariable]) || dirsOf(env).home, name));
}

export const claudeConfigDir = (env: Env): string => userFolderOf(facts.claude, env);

/** Claude Code loads a plugin in this folder with no setting. The mod does nothing where we are not registered. */
export const modFolder = (env: Env): string => join(claudeConfigDir(env), "skills", modName);

export const folderOf = (host: HostFacts, scope: SettingsScope, env: Env, root: string): string =>
  scope === "user" ? userFolderOf(host, env) : join(root, host.projectFolder);

/** The settings file that `init` writes. */
export const hookFileOf = (host: HostFacts, scope: SettingsScope, env: Env, root: string): string =>
  join(folderOf(host, scope, env, root), host.hookFile);

/** Paths as facts write them, as the source of a regular expression. */
export const patternOf = (paths: readonly string[]): string =>
  `(${paths.map((path) => path.replace(/[^\w/*-]/g, "\\$&").replaceAll("*", "[\\w.-]*")).join("|")})(/.*)?`;
