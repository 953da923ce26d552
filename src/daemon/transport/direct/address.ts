import { join } from "node:path";
import type { Dirs } from "../../../lib/dirs.ts";
import { readJson } from "../../../lib/fs/files.ts";

/** Where the `http` hooks of `init --direct` post. */
export interface DirectAddress {
  port: number;
  token: string;
  /** Only the installed build's daemon takes the port. */
  build: string;
}

export { directRoute } from "../../../hosts/own-entry.ts";

export const directFile = (dirs: Dirs): string => join(dirs.data, "direct.json");

export const readDirectAddress = (dirs: Dirs): DirectAddress | undefined => readJson(directFile(dirs));
