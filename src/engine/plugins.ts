import { basename, join, resolve } from "node:path";
import { claudeConfigDir } from "../hosts/paths.ts";
import type { Env } from "../lib/dirs.ts";
import { readJson } from "../lib/fs/files.ts";
import { isRecord } from "../lib/text/text.ts";
import { readSettings, type SettingsFile } from "./settings-file.ts";
import type { Source } from "./types.ts";

/** A row of the host's `installed_plugins.json`. */
interface Install {
  installPath?: string;
  projectPath?: string;
}

const pluginsDir = (env: Env): string => env.CLAUDE_CODE_PLUGIN_CACHE_DIR || join(claudeConfigDir(env), "plugins");

/** A plugin's `hooks/hooks.json`, and the files or inline hooks that its manifest names. */
export function pluginFiles(root: string, env: Env, enabledBy: Source["scope"], id = basename(root)): SettingsFile[] {
  const plugin = { id, root, data: join(pluginsDir(env), "data", id.replace(/[^\w-]/g, "-")), enabledBy };
  const manifest = join(root, ".claude-plugin/plugin.json");
  const declared = readJson<{ hooks?: unknown }>(manifest)?.hooks;
  const named = [declared].flat().filter((entry) => typeof entry === "string");
  const files = new Set(["hooks/hooks.json", ...named].map((name) => resolve(root, name)));
  if (isRecord(declared)) files.add(manifest);
  return [...files].flatMap((file) => readSettings({ scope: "plugin", file, plugin }) ?? []);
}

/** The hook files of the installed plugins that `settings`, weakest first, leave enabled. */
export function enabledPluginFiles(settings: readonly SettingsFile[], projectDir: string, env: Env): SettingsFile[] {
  const enabled = new Map<string, Source["scope"]>();
  for (const { value, scope } of settings) {
    for (const [id, on] of Object.entries(value.enabledPlugins ?? {})) {
      if (on) enabled.set(id, scope);
      else enabled.delete(id);
    }
  }
  if (!enabled.size) return [];
  const registry = join(pluginsDir(env), "installed_plugins.json");
  const installed = readJson<{ plugins?: Record<string, Install | Install[]> }>(registry)?.plugins;
  return [...enabled].flatMap(([id, scope]) => {
    const installs = [installed?.[id] ?? []].flat();
    const install =
      installs.find(({ projectPath }) => projectPath === projectDir) ??
      installs.find(({ projectPath }) => !projectPath) ??
      installs[0];
    return install?.installPath ? pluginFiles(install.installPath, env, scope, id) : [];
  });
}
