import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, codeOf } from "../../../lib/errors.ts";
import { makePrivateDir, readText } from "../../../lib/fs/files.ts";
import { shortHash } from "../../../lib/hash.ts";
import type { Site } from "../gates.ts";

function take(file: string): "taken" | "held" | "unusable" {
  try {
    writeFileSync(file, String(process.pid), { flag: "wx", mode: 0o600 });
    return "taken";
  } catch (error) {
    if (codeOf(error) !== "EEXIST") return "unusable";
    const holder = Number(readText(file));
    if (holder && !attempt(() => process.kill(holder, 0))) rmSync(file, { force: true });
    return "held";
  }
}

/** Two runs of one check in one folder would fight over its ports and files, so the second waits, for a while. */
export async function inTurn<T>(site: Site, check: string, patienceMs: number, work: () => Promise<T>): Promise<T> {
  const folder = join(site.dirs.state, "checking");
  attempt(() => makePrivateDir(folder));
  const file = join(folder, shortHash(`${site.project.root}\0${check}`));
  const until = performance.now() + patienceMs;
  while (take(file) === "held" && performance.now() < until) await sleep(50, undefined, { signal: site.signal });
  try {
    return await work();
  } finally {
    attempt(() => rmSync(file));
  }
}
