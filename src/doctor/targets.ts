import { readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { findProject } from "../config/project.ts";
import { pluginFiles } from "../engine/plugins.ts";
import { loadSettings } from "../engine/settings.ts";
import { localSettings, npmPackage, pluginFolder, strayNames } from "../hosts/claude/facts.ts";
import { allFacts, facts, type HostFacts, type HostName } from "../hosts/facts.ts";
import { folderOf, type SettingsScope } from "../hosts/paths.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { readJson, statOf } from "../lib/fs/files.ts";
import { realPath } from "../lib/fs/real-path.ts";
import { ancestors } from "../lib/git/repo.ts";
import { within } from "../lib/paths.ts";
import { findProgram } from "../lib/process/programs.ts";
import { readContent } from "./file.ts";
import type { Target } from "./model.ts";

export const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder).sort()) ?? [];

/** The nearest folder of the repository that has Claude Code settings, or else its top. */
export function projectAround(cwd: string): string {
  const { root, repo } = findProject(cwd);
  const inside = ancestors(realPath(resolve(cwd))).filter((folder) => !repo || within(root, folder));
  return (repo ? inside : inside.slice(0, 1)).find((folder) => statOf(join(folder, claudeFolder))) ?? root;
}

function otherHosts(scope: SettingsScope, root: string, env: Env): Target[] {
  return allFacts
    .filter((host) => host !== facts.claude)
    .flatMap((host) => {
      const folder = join(folderOf(host, scope, env, root), host.hookFolder ?? "");
      const names = host.hookFolder ? namesIn(folder).filter((name) => name.endsWith(".json")) : [host.hookFile];
      return names.map((name) => ({ file: join(folder, name), dialect: host, scope, root, inPlace: true }));
    });
}

const claudeFolder = facts.claude.projectFolder;

const hostOfFolder = (name: string): HostFacts | undefined =>
  allFacts.find(({ userFolder, projectFolder }) => name === userFolder.name || name === projectFolder);

const existing = (targets: Target[]): Target[] =>
  targets.filter(
    ({ file, content }, index) =>
      (content || statOf(file)) && targets.findIndex((other) => other.file === file) === index,
  );

/** The hook files that a project brings with it, for every host and as a plugin. */
export function projectTargets(root: string, env: Env): Target[] {
  const claude = (file: string, scope: Target["scope"], pluginRoot?: string): Target => ({
    file,
    dialect: facts.claude,
    scope,
    root,
    pluginRoot,
    inPlace: true,
  });
  const plugins = [
    root,
    ...namesIn(join(root, "plugins")).map((name) => join(root, "plugins", name)),
    join(root, "plugin"),
  ]
    .filter((folder) => statOf(join(folder, pluginFolder)))
    .flatMap((folder) => pluginFiles(folder, env, "named").map(({ file }) => claude(file, "plugin", folder)));
  return existing([
    claude(join(root, claudeFolder, facts.claude.hookFile), "project"),
    claude(join(root, claudeFolder, localSettings), "local"),
    ...plugins,
    ...strayNames.map((name) => claude(join(root, claudeFolder, name), "project")),
    ...otherHosts("project", root, env),
  ]);
}

/** Every hook file that a session in this project reads. */
function targetsInForce(root: string, env: Env): Target[] {
  const claude = loadSettings({ projectDir: root, env }).files.map(({ file, scope, plugin, text }): Target => {
    const known = scope === "named" || scope === "code" ? "unknown" : scope;
    return {
      file,
      dialect: facts.claude,
      scope: known,
      root,
      pluginRoot: plugin?.root,
      inPlace: true,
      foreign: Boolean(plugin),
      ...(scope === "managed" && !file.endsWith(".json") && { content: { text } }),
    };
  });
  return existing([...claude, ...otherHosts("user", root, env), ...projectTargets(root, env)]);
}

function dialectOf(file: string): HostFacts {
  const [, folder = "", inHooks] = file.match(/[\\/](\.\w+)[\\/](hooks[\\/])?[^\\/]+$/) ?? [];
  const host = hostOfFolder(folder);
  // A folder such as .github holds much that is not the host's.
  if (host && (inHooks || folder === host.userFolder.name)) return host;
  const text = statOf(file)?.isFile() ? readContent(file).text : "";
  const has = (pattern: string): boolean => new RegExp(`"(${pattern})"\\s*:`).test(text);
  if (has("PreToolUse|PostToolUse|Stop|UserPromptSubmit|permissions")) return facts.claude;
  if (has("BeforeTool|AfterTool|BeforeAgent|AfterAgent")) return facts.gemini;
  if (!/"version"\s*:\s*1\b/.test(text)) return facts.claude;
  if (has("bash|timeoutSec|agentStop|userPromptSubmitted")) return facts.copilot;
  return has("(before|after)[A-Z]\\w+|stop")
    ? facts.cursor
    : has("(pre|post)ToolUse|session(Start|End)")
      ? facts.copilot
      : facts.claude;
}

export interface TargetOptions {
  cwd: string;
  env: Env;
  host?: HostName;
  /** The folder of the project or the plugin, if the file is not in it. */
  root?: string;
}

/** What can be told of a file that someone names, which may have been copied here alone. */
function targetOf(path: string, { cwd, env, host, root: given }: TargetOptions): Target {
  const file = resolve(cwd, path);
  const found = dialectOf(file);
  const dialect = host && !(host === "copilot" && found.name === "claude") ? facts[host] : found;
  const [, owner, folder = "", name = ""] =
    file.match(/^(.*?)[\\/]((?:\.\w+[\\/])?hooks|\.[\w-]+)[\\/]([^\\/]+)$/) ?? [];
  const isPlugin = folder === pluginFolder || (folder === "hooks" && name.endsWith("hooks.json"));
  if (given) {
    const scope = isPlugin || statOf(join(given, pluginFolder)) ? "plugin" : "project";
    return { file, dialect, scope, root: resolve(cwd, given), pluginRoot: resolve(cwd, given), inPlace: true };
  }
  if (owner && isPlugin) {
    const inPlace = namesIn(owner).length > 1 || namesIn(dirname(file)).length > 1;
    return { file, dialect, scope: "plugin", pluginRoot: owner, inPlace };
  }
  if (!owner || !hostOfFolder(folder.match(/^\.\w+/)?.[0] ?? ""))
    return {
      file,
      dialect,
      scope: "unknown",
      root: findProject(dirname(file)).root,
      pluginRoot: dirname(file),
      inPlace: false,
    };
  if (owner === dirsOf(env).home) return { file, dialect, scope: "user", root: projectAround(cwd), inPlace: true };
  const inPlace =
    `${cwd}${sep}`.startsWith(owner + sep) || namesIn(owner).length > 1 || namesIn(dirname(file)).length > 1;
  return { file, dialect, scope: name.includes(".local.") ? "local" : "project", root: owner, inPlace };
}

/** The files to lint for these paths. A folder stands for its own hook files, and no path for all that are in force. */
export function targetsFor(paths: readonly string[], given: TargetOptions): Target[] {
  const { cwd, env, root } = given;
  if (!paths.length) return targetsInForce(root ? resolve(cwd, root) : projectAround(cwd), env);
  return paths.flatMap((path) => {
    const found = statOf(resolve(cwd, path))?.isDirectory() ? projectTargets(resolve(cwd, path), env) : [];
    return found.length ? found : targetOf(path, given);
  });
}

/** The version of the Claude Code on the PATH, as far as its files tell. */
export function installedVersion(env: Env): string | undefined {
  const program = attempt(() => realpathSync(findProgram(facts.claude.program, env) ?? "\0"));
  if (!program || /^\d+\.\d+\.\d+$/.test(basename(program))) return program && basename(program);
  const manifests = ancestors(dirname(program))
    .slice(0, 2)
    .map((folder) => readJson<{ name?: string; version?: string }>(join(folder, "package.json")));
  return manifests.find((manifest) => manifest?.name?.startsWith(npmPackage))?.version;
}
