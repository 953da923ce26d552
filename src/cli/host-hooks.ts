import { join } from "node:path";
import type { Command } from "commander";
import { findProject } from "../config/project.ts";
import type { EventName } from "../contract/events.ts";
import { awaitingConsent } from "../engine/consent.ts";
import { loadSettings, type Settings } from "../engine/settings.ts";
import { formatPath } from "../engine/validate.ts";
import { Failure } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import { confirm, progress } from "./output.ts";

export interface SettingsOptions {
  settings?: string[];
  pluginDir?: string[];
  yes?: boolean;
}

export interface HostHooks {
  projectDir: string;
  settings: Settings;
}

const another = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const withSettingsOptions = (command: Command): Command =>
  command
    .option("--settings <file>", "use only this settings file (repeatable)", another)
    .option("--plugin-dir <folder>", "also load this plugin (repeatable)", another);

/** The hooks that the host would load here, or those of the named files. What it would drop is reported. */
export function hostHooks({ settings: files, pluginDir: pluginDirs }: SettingsOptions, cwd = process.cwd()): HostHooks {
  const hasOwn = ["settings.json", "settings.local.json"].some((name) => statOf(join(cwd, ".claude", name)));
  const projectDir = hasOwn ? cwd : findProject(cwd).root;
  const settings = loadSettings({ projectDir, env: process.env, files, pluginDirs });
  for (const { file, problems } of settings.files) {
    for (const { path, message, voidsFile } of problems)
      progress(
        `${file}  ${formatPath(path)}  ${message} The host drops ${voidsFile ? "the whole file" : "this entry"}.`,
      );
  }
  return { projectDir, settings };
}

/** Asks before running a project's hooks, since a fresh clone must run nothing without consent. */
export async function askToRun(
  { settings, projectDir }: HostHooks,
  names: readonly EventName[],
  yes?: boolean,
): Promise<void> {
  const waiting = awaitingConsent(settings, names, projectDir, process.env);
  if (!waiting.length) return;
  if (!yes) waiting.forEach(progress);
  if (!(await confirm("This project is not trusted. Run these hooks of its own?", yes)))
    throw new Failure("Nothing was run.");
}
