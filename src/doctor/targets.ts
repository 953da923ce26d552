import { readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { findProject } from "../config/project.ts";
import { pluginFiles } from "../engine/plugins.ts";
import { loadSettings } from "../engine/settings.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { readJson, statOf } from "../lib/fs/files.ts";
import { ancestors } from "../lib/git/repo.ts";
import { findProgram } from "../lib/process/programs.ts";
import { type Dialect, dialects, type HostName } from "./dialects.ts";
import { readContent } from "./file.ts";
import type { Target } from "./model.ts";

export const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder).sort()) ?? [];

/** The nearest folder of the repository that has Claude Code settings, or else its top. */
export function projectAround(cwd: string): string {
  const { root, repo } = findProject(cwd);
  const inside = ancestors(attempt(() => realpathSync(cwd)) ?? cwd).filter(
    (folder) => !repo || folder.startsWith(root),
  );
  return (repo ? inside : inside.slice(0, 1)).find((folder) => statOf(join(folder, ".claude"))) ?? root;
}

function otherHosts(scope: "user" | "project", root: string, env: Env): Target[] {
  const { home } = dirsOf(env);
  const folder = (name: string, moved?: string): string =>
    scope === "user" ? moved || join(home, name) : join(root, name);
  const copilot = join(scope === "user" ? folder(".copilot", env.COPILOT_HOME) : join(root, ".github"), "hooks");
  const files: [HostName, string][] = [
    ["codex", join(folder(".codex", env.CODEX_HOME), "hooks.json")],
    ["gemini", join(folder(".gemini", env.GEMINI_CLI_HOME && join(env.GEMINI_CLI_HOME, ".gemini")), "settings.json")],
    ["cursor", join(folder(".cursor"), "hooks.json")],
    ...namesIn(copilot)
      .filter((name) => name.endsWith(".json"))
      .map((name): [HostName, string] => ["copilot", join(copilot, name)]),
  ];
  return files.map(([host, file]) => ({ file, dialect: dialects[host], scope, root, inPlace: true }));
}

/** Files that are never read, though they look as if they were. */
export const strayNames = ["hooks.json", "hooks/hooks.json", "setting.json", "settings.jsonc"];

const existing = (targets: Target[]): Target[] =>
  targets.filter(({ file }, index) => statOf(file) && targets.findIndex((other) => other.file === file) === index);

/** The hook files that a project brings with it, for every host and as a plugin. */
export function projectTargets(root: string, env: Env): Target[] {
  const claude = (file: string, scope: Target["scope"], pluginRoot?: string): Target => ({
    file,
    dialect: dialects.claude,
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
    .filter((folder) => statOf(join(folder, ".claude-plugin")))
    .flatMap((folder) => pluginFiles(folder, env, "named").map(({ file }) => claude(file, "plugin", folder)));
  return existing([
    claude(join(root, ".claude/settings.json"), "project"),
    claude(join(root, ".claude/settings.local.json"), "local"),
    ...plugins,
    ...strayNames.map((name) => claude(join(root, ".claude", name), "project")),
    ...otherHosts("project", root, env),
  ]);
}

/** Every hook file that a session in this project reads. */
function targetsInForce(root: string, env: Env): Target[] {
  const claude = loadSettings({ projectDir: root, env }).files.map(({ file, scope, plugin }): Target => {
    const known = scope === "named" || scope === "code" ? "unknown" : scope;
    return {
      file,
      dialect: dialects.claude,
      scope: known,
      root,
      pluginRoot: plugin?.root,
      inPlace: true,
      foreign: Boolean(plugin),
    };
  });
  return existing([...claude, ...otherHosts("user", root, env), ...projectTargets(root, env)]);
}

function dialectOf(file: string): Dialect {
  const folder = file.match(
    /[\\/]\.(claude|codex|gemini|cursor|copilot|github(?=[\\/]hooks))[\\/](?:hooks[\\/])?[^\\/]+$/,
  )?.[1];
  if (folder) return dialects[folder === "github" ? "copilot" : (folder as HostName)];
  const text = statOf(file)?.isFile() ? readContent(file).text : "";
  const has = (pattern: string): boolean => new RegExp(`"(${pattern})"\\s*:`).test(text);
  if (has("PreToolUse|PostToolUse|Stop|UserPromptSubmit|permissions")) return dialects.claude;
  if (has("BeforeTool|AfterTool|BeforeAgent|AfterAgent")) return dialects.gemini;
  if (!/"version"\s*:\s*1\b/.test(text)) return dialects.claude;
  if (has("bash|timeoutSec|agentStop|userPromptSubmitted")) return dialects.copilot;
  return has("(before|after)[A-Z]\\w+|stop")
    ? dialects.cursor
    : has("(pre|post)ToolUse|session(Start|End)")
      ? dialects.copilot
      : dialects.claude;
}

export interface Given {
  cwd: string;
  env: Env;
  host?: HostName;
  /** The folder of the project or the plugin, if the file is not in it. */
  root?: string;
}

/** What can be told of a file that someone names, which may have been copied here alone. */
function targetOf(path: string, { cwd, env, host, root: given }: Given): Target {
  const file = resolve(cwd, path);
  const found = dialectOf(file);
  const dialect = host && !(host === "copilot" && found.name === "claude") ? dialects[host] : found;
  const [, owner, folder = "", name = ""] =
    file.match(/^(.*?)[\\/]((?:\.\w+[\\/])?hooks|\.[\w-]+)[\\/]([^\\/]+)$/) ?? [];
  const isPlugin = folder === ".claude-plugin" || (folder === "hooks" && name.endsWith("hooks.json"));
  if (given) {
    const scope = isPlugin || statOf(join(given, ".claude-plugin")) ? "plugin" : "project";
    return { file, dialect, scope, root: resolve(cwd, given), pluginRoot: resolve(cwd, given), inPlace: true };
  }
  if (owner && isPlugin) {
    const inPlace = namesIn(owner).length > 1 || namesIn(dirname(file)).length > 1;
    return { file, dialect, scope: "plugin", pluginRoot: owner, inPlace };
  }
  if (!owner || !/^\.(claude|codex|gemini|cursor|copilot|github)\b/.test(folder))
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
export function targetsFor(paths: readonly string[], given: Given): Target[] {
  const { cwd, env, root } = given;
  if (!paths.length) return targetsInForce(root ? resolve(cwd, root) : projectAround(cwd), env);
  return paths.flatMap((path) => {
    const found = statOf(resolve(cwd, path))?.isDirectory() ? projectTargets(resolve(cwd, path), env) : [];
    return found.length ? found : targetOf(path, given);
  });
}

/** The version of the Claude Code on the PATH, as far as its files tell. */
export function installedVersion(env: Env): string | undefined {
  const program = attempt(() => realpathSync(findProgram("claude", env) ?? "\0"));
  if (!program || /^\d+\.\d+\.\d+$/.test(basename(program))) return program && basename(program);
  const manifests = ancestors(dirname(program))
    .slice(0, 2)
    .map((folder) => readJson<{ name?: string; version?: string }>(join(folder, "package.json")));
  return manifests.find((manifest) => manifest?.name?.startsWith("@anthropic-ai/claude-code"))?.version;
}
