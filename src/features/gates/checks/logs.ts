import { readdirSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { Dirs } from "../../../lib/dirs.ts";
import { makePrivateDir } from "../../../lib/fs/files.ts";
import { randomHex } from "../../../lib/hash.ts";
import { maskSecrets } from "../../../lib/secrets/mask.ts";

const keptLogs = 50;
const sliceSize = 2 ** 16;

/** Saves a failing check's output with its secrets masked, removes the oldest logs, and returns the path. */
export async function saveLog(dirs: Dirs, gate: string, text: string): Promise<string> {
  const folder = join(dirs.state, "logs");
  makePrivateDir(folder);
  const path = join(folder, `gate-${Date.now()}-${randomHex(2)}-${gate.replace(/\W+/g, "-").slice(0, 40)}.log`);
  const file = await open(path, "wx", 0o600);
  try {
    for (let from = 0; from < text.length; ) {
      const slice = text.slice(from, from + sliceSize);
      const whole = (slice.length === sliceSize && slice.lastIndexOf("\n") + 1) || slice.length;
      await file.appendFile(await maskSecrets(slice.slice(0, whole)));
      from += whole;
    }
  } finally {
    await file.close();
  }
  const logs = readdirSync(folder).filter((name) => name.startsWith("gate-"));
  for (const name of logs.sort().slice(0, -keptLogs)) rmSync(join(folder, name), { force: true });
  return path;
}
