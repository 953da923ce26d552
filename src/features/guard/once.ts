import { renameSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { listFolder, writeAtomic } from "../../lib/fs/files.ts";
import { shortHash } from "../../lib/hash.ts";
import { redact } from "../../lib/secrets/redact.ts";
import { readStored, type Stored } from "../../store/json.ts";

/** A call that the guard refused, and that a person may let through. */
export interface Refusal {
  code: string;
  at: number;
  cwd: string;
  summary: string;
  reason: string;
}

const storedRefusal: Stored<Refusal> = v.object({
  code: v.string(),
  cwd: v.string(),
  summary: v.string(),
  reason: v.string(),
  at: v.number(),
});

const passLastsMs = 3_600_000;

const folderOf = (dirs: Dirs): string => join(dirs.state, "refusals");
const fileOf = (dirs: Dirs, code: string, state: "refused" | "allowed"): string =>
  join(folderOf(dirs), `${code}.${state}`);

/** The same call in the same folder, refused by the same rules, has the same code. */
export const codeFor = (...parts: unknown[]): string => shortHash(JSON.stringify(parts)).slice(0, 12);

/** False if it could not be kept. */
export async function noteRefusal(dirs: Dirs, refusal: Refusal): Promise<boolean> {
  const text = JSON.stringify({
    ...refusal,
    summary: await redact(refusal.summary, 4000),
    reason: await redact(refusal.reason, 4000),
  });
  return attempt(() => writeAtomic(fileOf(dirs, refusal.code, "refused"), text) ?? true) ?? false;
}

/** Newest first. */
export const listRefusals = (dirs: Dirs): Refusal[] =>
  listFolder(folderOf(dirs))
    .flatMap((name) => (name.endsWith(".refused") && readStored(storedRefusal, join(folderOf(dirs), name))) || [])
    .sort((a, b) => b.at - a.at);

export function allowOnce(dirs: Dirs, refusal: Refusal): void {
  writeAtomic(fileOf(dirs, refusal.code, "refused"), JSON.stringify({ ...refusal, at: Date.now() }));
  renameSync(fileOf(dirs, refusal.code, "refused"), fileOf(dirs, refusal.code, "allowed"));
}

/** Uses up a pass. Of several calls at once, only the one that removes its file gets through. */
export function usePass(dirs: Dirs, code: string): boolean {
  const file = fileOf(dirs, code, "allowed");
  const pass = readStored(storedRefusal, file);
  return Boolean(pass && attempt(() => unlinkSync(file) ?? true) && Math.abs(Date.now() - pass.at) < passLastsMs);
}
