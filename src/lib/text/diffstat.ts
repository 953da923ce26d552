import { plural } from "./text.ts";

export interface FileStat {
  path: string;
  added: number;
  removed: number;
  binary: boolean;
}

/** Such as `+12 -3`. */
export function countLines(files: readonly FileStat[]): string {
  if (files.length && files.every(({ binary }) => binary)) return "binary";
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + file[key], 0);
  return `+${sum("added")} -${sum("removed")}`;
}

/** Such as `3 files changed, +12 -3`. `files` may be only the first of `total`, whose lines are then not all counted. */
export function describeDiffstat(files: readonly FileStat[], total = files.length): string {
  if (!total) return "No file changed";
  const partial = total > files.length ? ` in the first ${files.length}` : "";
  return `${plural(total, "file")} changed${files.length ? `, ${countLines(files)}${partial}` : ""}`;
}
