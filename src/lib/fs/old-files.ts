import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../errors.ts";
import { statOf } from "./files.ts";

/** Removes the files in a folder of ours, at any depth, that have not been written for `ms`. */
export function removeOldFiles(folder: string, ms: number): void {
  for (const name of attempt(() => readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? []) {
    const stats = statOf(join(folder, name));
    if (stats?.isFile() && stats.mtimeMs < Date.now() - ms) rmSync(join(folder, name), { force: true });
  }
}
