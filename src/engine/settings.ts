import { join, resolve } from "node:path";
import { claudeManagedDir } from "../hosts/claude/facts.ts";
import { claudeConfigDir } from "../hosts/paths.ts";
import type { Env } from "../lib/dirs.ts";
import { Failure } from "../lib/errors.ts";
import { listFolder } from "../lib/fs/files.ts";
import { isRecord } from "../lib/text/text.ts";
import { enabledPluginFiles, pluginFiles } from "./plugins.ts";
import { readSettings, type SettingsFile } from "./settings-file.ts";
import { managedInForce } from "./system-policy.ts";
import type { ConfiguredHook, Permissions, Source } from "./types.ts";

export interface LoadOptions {
  /** The folder that the session starts in. */
  projectDir: string;
  env: Env;
  /** Read these files, and none of the usual ones. */
  files?: readonly string[];
  /** Plugins to load from folders, as with the host's `--plugin-dir`. */
  pluginDirs?: readonly string[];
  /** Where `managed-settings.json` is, if not in the system's place for it. */
  managedDir?: string;
}

export interface LoadedHook extends ConfiguredHook {
  /** Why the host never runs this hook. */
  off?: string;
}

export interface Settings {
  /** Every file that exists, weakest first, then the plugins'. */
  files: SettingsFile[];
  /** Every valid handler in those files. */
  hooks: LoadedHook[];
  permissions: Permissions;
  /** What the settings add to the environment of hooks. */
  env: Record<string, string>;
  model?: string;
  allowedHttpHookUrls?: string[];
  httpHookAllowedEnvVars?: string[];
}

/** The places that the host reads, weakest first. The files need not exist. */
function settingsSources({ projectDir, env, managedDir }: LoadOptions): Source[] {
  const managed = managedDir ?? claudeManagedDir;
  const dropIns = listFolder(join(managed, "managed-settings.d"))
    .filter((name) => name.endsWith(".json") && !name.startsWith("."))
    .sort()
    .map((name) => join("managed-settings.d", name));
  const sources: Source[] = [
    { scope: "user", file: join(claudeConfigDir(env), "settings.json") },
    { scope: "project", file: join(projectDir, ".claude/settings.json") },
    { scope: "local", file: join(projectDir, ".claude/settings.local.json") },
    ...["managed-settings.json", ...dropIns].map((name) => ({ scope: "managed" as const, file: join(managed, name) })),
  ];
  // In the home folder, the project's file is the user's.
  return sources.filter(({ file }, index) => sources.findIndex((source) => source.file === file) === index);
}

function filesFound(options: LoadOptions): SettingsFile[] {
  const files = settingsSources(options).flatMap((source) => readSettings(source) ?? []);
  if (options.managedDir) return files;
  const managed = files.filter(({ scope }) => scope === "managed");
  return [...files.filter((file) => !managed.includes(file)), ...managedInForce(managed)];
}

function namedFile(file: string): SettingsFile {
  const read = readSettings({ scope: "named", file: resolve(file) });
  if (!read) throw new Failure(`There is no settings file at ${resolve(file)}.`);
  return read;
}

function reasonOff(file: SettingsFile, inForce: readonly SettingsFile[]): string | undefined {
  if (file.void) return "the host drops its whole file as invalid";
  const isManaged = (file.plugin?.enabledBy ?? file.scope) === "managed";
  const disabler = inForce.findLast(({ value }) => "disableAllHooks" in value);
  if (disabler?.value.disableAllHooks && (disabler.scope === "managed" || !isManaged))
    return `disableAllHooks is set in ${disabler.file}`;
  const limiter = inForce.find(({ scope, value }) => scope === "managed" && value.allowManagedHooksOnly);
  return limiter && !isManaged ? `allowManagedHooksOnly is set in ${limiter.file}` : undefined;
}

/** What the host makes of these files together. They come weakest first. */
function combineSettings(files: SettingsFile[]): Settings {
  const inForce = files.filter((file) => !file.void && file.scope !== "plugin");
  const values = inForce.map(({ value }) => value);
  const joined = (lists: unknown[]): string[] | undefined =>
    lists.some(Array.isArray) ? lists.flat().filter((item) => typeof item === "string") : undefined;
  const rules = (name: keyof Permissions): string[] =>
    joined(values.map(({ permissions }) => isRecord(permissions) && permissions[name])) ?? [];
  const variables = values.flatMap(({ env }) => Object.entries(env ?? {}));
  return {
    files,
    hooks: files.flatMap((file) => {
      const source = { scope: file.scope, file: file.file, plugin: file.plugin };
      const off = reasonOff(file, inForce);
      return file.hooks.map((hook) => ({ ...hook, source, off }));
    }),
    permissions: { allow: rules("allow"), ask: rules("ask"), deny: rules("deny") },
    env: Object.fromEntries(variables.map(([name, value]) => [name, String(value)])),
    model: values.findLast(({ model }) => model)?.model as string | undefined,
    allowedHttpHookUrls: joined(values.map((value) => value.allowedHttpHookUrls)),
    httpHookAllowedEnvVars: joined(values.map((value) => value.httpHookAllowedEnvVars)),
  };
}

/** Finds and reads hooks as the host does. Runs nothing, and throws only for a named file that is missing. */
export function loadSettings(options: LoadOptions): Settings {
  const { projectDir, env, files: named, pluginDirs = [] } = options;
  const files = named?.map(namedFile) ?? filesFound(options);
  const inForce = files.filter((file) => !file.void);
  return combineSettings([
    ...files,
    ...enabledPluginFiles(inForce, projectDir, env),
    ...pluginDirs.flatMap((folder) => pluginFiles(resolve(folder), env, "named")),
  ]);
}
