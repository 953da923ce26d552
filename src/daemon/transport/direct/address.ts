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

/** The route of the `http` hooks, and of the command hooks that keep their daemon alive. */
export const directRoute = "claude:direct";

export const directFile = (dirs: Dirs): string => join(dirs.data, "direct.json");

export const readDirectAddress = (dirs: Dirs): DirectAddress | undefined => readJson(directFile(dirs));
