import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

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

export function dirsOf(env: Env): Dirs {
  const home = env.HOME || env.USERPROFILE || homedir();
  const under = (base: string | undefined, fallback: string): string =>
    join(base && isAbsolute(base) ? base : join(home, fallback), "tenterhook");
  return {
    home,
    config: under(env.XDG_CONFIG_HOME, ".config"),
    data: under(env.XDG_DATA_HOME, ".local/share"),
    state: under(env.XDG_STATE_HOME, ".local/state"),
  };
}
