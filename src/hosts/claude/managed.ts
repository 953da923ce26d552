import { join } from "node:path";
import { readJson, stampOf } from "../../lib/fs/files.ts";
import { residentCache } from "../../lib/resident.ts";
import type { Settings } from "./mod/api.ts";

const folders: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

/** Where an administrator's settings for Claude Code are. */
export const claudeManagedDir: string = folders[process.platform] ?? "/etc/claude-code";

/** A file of our own beside `managed-settings.json`, which the organisation's tools may write anew at any time. */
export const managedSettingsFile: string = join(claudeManagedDir, "managed-settings.d", "tenterhook.json");

const known = residentCache<Settings | undefined>("claude.managed-settings", 1);

/** The handlers that `init --managed` registered for an event. It costs one stat. */
export function managedEntries(event: string): Record<string, unknown>[] {
  const stamp = stampOf(managedSettingsFile);
  const settings = stamp ? known("", stamp, () => readJson(managedSettingsFile)) : undefined;
  return settings?.hooks?.[event]?.flatMap((group) => group.hooks ?? []) ?? [];
}
