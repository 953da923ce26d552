import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Dirs } from "../../../lib/dirs.ts";
import { readJson, writeAtomic } from "../../../lib/fs/files.ts";
import { shortHash } from "../../../lib/hash.ts";
import type { Session } from "../../../sdk/hook.ts";

/** Where one agent's count begins. It is a file, since each event may have its own process. */
export interface Mark {
  /** The timeline's moment up to which the agent's writes are known to be of earlier batches. */
  since: number;
  /** The turn is already ending for this batch. */
  ended?: boolean;
}

interface Owner {
  dirs: Dirs;
  session: Session;
}

const fileOf = ({ dirs, session: { id, agent } }: Owner): string =>
  join(dirs.state, "batches", shortHash(`${id}\0${agent?.id ?? ""}`));

export function readMark(owner: Owner): Mark {
  const { since, ended } = readJson<Partial<Mark>>(fileOf(owner)) ?? {};
  return { since: Number(since) || 0, ended };
}

export const writeMark = (owner: Owner, mark: Mark): void => writeAtomic(fileOf(owner), JSON.stringify(mark));

export const clearMark = (owner: Owner): void => rmSync(fileOf(owner), { force: true });
