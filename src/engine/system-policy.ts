import { spawnSync } from "node:child_process";
import { userInfo } from "node:os";
import { attempt } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import { windowsProgram } from "../lib/process/programs.ts";
import { parseSettings, type SettingsFile } from "./settings-file.ts";

// Device management delivers Claude Code's managed settings as a profile on macOS, and as a registry value on Windows.

function printedBy(file: string, program: string, args: string[], pick = /.*/s): SettingsFile[] {
  const { status, stdout } = spawnSync(program, args, { encoding: "utf8", timeout: 10_000, windowsHide: true });
  const text = status === 0 ? stdout.match(pick)?.[0].trim() : undefined;
  return text && text !== "{}" ? [parseSettings({ scope: "managed", file }, text)] : [];
}

function inRegistry(hive: string): SettingsFile[] {
  const key = `${hive}\\SOFTWARE\\Policies\\ClaudeCode`;
  return printedBy(key, windowsProgram("reg.exe"), ["query", key, "/v", "Settings"], /(?<=\sREG_(EXPAND_)?SZ\s).*/s);
}

const inProfiles = (folder: string): SettingsFile[] =>
  [`${folder}/${attempt(() => userInfo().username)}`, folder]
    .map((each) => `${each}/com.anthropic.claudecode.plist`)
    .filter((file) => statOf(file))
    .flatMap((file) => printedBy(file, "/usr/bin/plutil", ["-convert", "json", "-o", "-", "--", file]))
    .slice(0, 1);

/** The host takes its managed settings from one source: device management, else `files`, else the user's registry. */
export function managedInForce(files: SettingsFile[], platform = process.platform): SettingsFile[] {
  const delivered =
    platform === "darwin" ? inProfiles("/Library/Managed Preferences") : platform === "win32" ? inRegistry("HKLM") : [];
  if (delivered.length) return delivered;
  return files.length || platform !== "win32" ? files : inRegistry("HKCU");
}
