import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../../../lib/dirs.ts";
import { readStored, type Stored } from "../../../store/json.ts";

/** Where the `http` hooks of `init --direct` post. */
export interface DirectAddress {
  port: number;
  token: string;
  /** Only the installed build's daemon takes the port. */
  build: string;
}

const storedAddress: Stored<DirectAddress> = v.object({ port: v.number(), token: v.string(), build: v.string() });

export { directRoute } from "../../../hosts/own-entry.ts";

export const directFile = (dirs: Dirs): string => join(dirs.data, "direct.json");

export const readDirectAddress = (dirs: Dirs): DirectAddress | undefined => readStored(storedAddress, directFile(dirs));
