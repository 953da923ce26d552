import { join } from "node:path";
import type { Dirs } from "../lib/dirs.ts";
import { readText, writeAtomic } from "../lib/fs/files.ts";
import { newToken } from "./db/tokens.ts";

/** The token of this machine's page. It outlives `ui`, so that a phone stays signed in. */
export function uiToken(dirs: Dirs, renew = false): string {
  const file = join(dirs.state, "ui-token");
  const kept = renew ? undefined : readText(file)?.trim();
  if (kept) return kept;
  const token = newToken();
  writeAtomic(file, token);
  return token;
}
