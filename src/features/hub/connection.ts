import { join } from "node:path";
import * as v from "valibot";
import type { Dirs, Env } from "../../lib/dirs.ts";
import { stampOf } from "../../lib/fs/files.ts";
import { residentCache } from "../../lib/resident.ts";
import { readStored, type Stored } from "../../store/json.ts";
import type { Role } from "./caller.ts";

export interface Connection {
  url: string;
  token: string;
}

/** What `connect` saved. A person's laptop can hold two tokens: one for its agents and one for the person. */
export interface SavedConnection {
  url: string;
  tokens: Partial<Record<Role, string>>;
}

const storedConnection: Stored<SavedConnection> = v.object({
  url: v.string(),
  tokens: v.record(v.string(), v.string()),
});

export const connectionFile = (dirs: Dirs): string => join(dirs.state, "hub.json");

const known = residentCache<SavedConnection | undefined>("hub.connections", 8);

export function savedConnection(dirs: Dirs): SavedConnection | undefined {
  const file = connectionFile(dirs);
  const stamp = stampOf(file);
  return stamp ? known(file, stamp, () => readStored(storedConnection, file)) : undefined;
}

/** Both variables or neither, so that a saved token never goes to an address from the environment. */
export function connectionInEnv(env: Env): Connection | undefined {
  const [url, token] = [env.TENTERHOOK_HUB_URL?.trim(), env.TENTERHOOK_HUB_TOKEN?.trim()];
  return url && token ? { url, token } : undefined;
}

function connectionAs(dirs: Dirs, preferred: readonly Role[]): Connection | undefined {
  const saved = savedConnection(dirs);
  const token = preferred.map((role) => saved?.tokens[role]).find(Boolean);
  return saved && token ? { url: saved.url, token } : undefined;
}

/** The hub that this session reports to and holds its calls on. It costs one stat. */
export const hubOf = (dirs: Dirs, env: Env): Connection | undefined =>
  connectionInEnv(env) ?? connectionAs(dirs, ["machine"]);

/** The hub that a person's commands cover, with the token that can do the most. */
export const hubForPerson = (dirs: Dirs, env: Env): Connection | undefined =>
  connectionInEnv(env) ?? connectionAs(dirs, ["approver", "observer", "machine"]);
