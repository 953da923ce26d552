import { join } from "node:path";
import type { Dirs } from "../lib/dirs.ts";
import { readText, writeAtomic } from "../lib/fs/files.ts";
import { newToken } from "./db/tokens.ts";

const fileOf = (dirs: Dirs): string => join(dirs.state, "ui-token");

/** The token of this machine's page. It outlives `ui`, so that a phone stays signed in. */
export const savedUiToken = (dirs: Dirs): string | undefined => readText(fileOf(dirs))?.trim() || undefined;

/** The old one stops at once, also in a `ui` that is running. */
export function renewUiToken(dirs: Dirs): string {
  const token = newToken();
  writeAtomic(fileOf(dirs), token);
  return token;
}
