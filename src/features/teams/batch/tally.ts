import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Dirs } from "../../../lib/dirs.ts";
import { makePrivateDir, readJson, writeAtomic } from "../../../lib/fs/files.ts";
import { shortHash } from "../../../lib/hash.ts";
import type { Session } from "../../../sdk/hook.ts";

/** One agent's writes that may still be in the current batch. It is a file, since each event may have its own process. */
export interface Tally {
  /** `before` is the file's stamp before the call. */
  writes: { path: string; call?: string; before: string }[];
  /** The turn is already ending for this batch. */
  ended?: boolean;
}

interface Owner {
  dirs: Dirs;
  session: Session;
}

const fileOf = ({ dirs, session: { id, agent } }: Owner): string =>
  join(dirs.state, "batches", shortHash(`${id}\0${agent?.id ?? ""}`));

export function readTally(owner: Owner): Tally {
  const { writes, ended } = readJson<Partial<Tally>>(fileOf(owner)) ?? {};
  return { writes: Array.isArray(writes) ? writes.filter((write) => typeof write?.path === "string") : [], ended };
}

export function writeTally(owner: Owner, tally: Tally): void {
  makePrivateDir(dirname(fileOf(owner)));
  writeAtomic(fileOf(owner), JSON.stringify(tally));
}

export const clearTally = (owner: Owner): void => rmSync(fileOf(owner), { force: true });
