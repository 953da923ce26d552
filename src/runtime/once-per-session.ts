import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Dirs } from "../lib/dirs.ts";
import { codeOf } from "../lib/errors.ts";
import { makePrivateDir, statOf } from "../lib/fs/files.ts";
import { shortHash } from "../lib/hash.ts";
import { residentCache } from "../lib/resident.ts";

const seen = residentCache<{ times: number }>("runtime.once-per-session", 5000);

/** True once for a session and a key. The marks are files, so that a broken database can be reported once too. */
export function firstTime(dirs: Dirs, session: string, key: string): boolean {
  const name = `${session}\0${key}`;
  if (seen(name, dirs.state, () => ({ times: 0 })).times++) return false;
  try {
    makePrivateDir(join(dirs.state, "told"));
    writeFileSync(join(dirs.state, "told", shortHash(name)), "", { flag: "wx", mode: 0o600 });
    return true;
  } catch (error) {
    return codeOf(error) !== "EEXIST";
  }
}

/** Whether `firstTime` has been called with this key, in any process. */
export const hasHappened = (dirs: Dirs, session: string, key: string): boolean =>
  statOf(join(dirs.state, "told", shortHash(`${session}\0${key}`))) !== undefined;
