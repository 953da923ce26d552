import { delimiter, join } from "node:path";
import type { Env } from "../dirs.ts";
import { statOf } from "../fs/files.ts";

/** The file that `name` runs on this environment's PATH. */
export function findProgram(name: string, env: Env): string | undefined {
  const endings = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  const folders = (env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders
    .flatMap((folder) => endings.map((ending) => join(folder, name + ending)))
    .find((path) => {
      const stats = statOf(path);
      return stats?.isFile() && (process.platform === "win32" || stats.mode & 0o111);
    });
}
