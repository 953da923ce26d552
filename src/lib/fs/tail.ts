import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import { statOf } from "./files.ts";

/** The lines in a file's last 4 MiB, of which the first may be cut. None if there is no such file. */
export async function lastLines(file: string): Promise<string[]> {
  const stats = statOf(file);
  if (!stats?.isFile()) return [];
  return (await text(createReadStream(file, { start: Math.max(0, stats.size - 4 * 2 ** 20) }))).split("\n");
}
