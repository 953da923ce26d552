import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isAbsolutePath, isWindows, slashed } from "./paths.ts";

export type Env = Readonly<Record<string, string | undefined>>;

/** Where one user's Tenterhook files live. */
export interface Dirs {
  home: string;
  /** Config, hooks and notes for every project. */
  config: string;
  /** The installed runtime and the relay. */
  data: string;
  /** Database, snapshots, trust and the daemon's endpoint. */
  state: string;
}

/** Windows programs, the hosts among them, pay no heed to HOME. */
export const homeOf = (env: Env): string =>
  slashed((isWindows && env.USERPROFILE) || env.HOME || env.USERPROFILE || homedir());

export function dirsOf(env: Env): Dirs {
  const home = homeOf(env);
  const under = (base: string | undefined, fallback: string): string =>
    slashed(join(base && isAbsolutePath(base) ? base : fallback, "tenterhook"));
  const dirsIn = (config: string, data: string, state: string): Dirs => ({
    home,
    config: under(env.XDG_CONFIG_HOME, config),
    data: under(env.XDG_DATA_HOME, data),
    state: under(env.XDG_STATE_HOME, state),
  });
  const unix = dirsIn(join(home, ".config"), join(home, ".local/share"), join(home, ".local/state"));
  if (!isWindows) return unix;
  const local = env.LOCALAPPDATA || join(home, "AppData/Local");
  const windows = dirsIn(env.APPDATA || join(home, "AppData/Roaming"), join(local, "Programs"), local);
  // Version 0.1.0 used the Unix folders on Windows too, and what it stored there stays in use.
  return !existsSync(windows.state) && existsSync(unix.state) ? unix : windows;
}
