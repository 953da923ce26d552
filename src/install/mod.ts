import { mkdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { modFolder } from "../hosts/paths.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { readJson, readText, statOf, writeAtomic } from "../lib/fs/files.ts";
import { shortHash } from "../lib/hash.ts";
import { packageDir } from "../lib/self.ts";

const files = [".claude-plugin/plugin.json", "hooks/register.js", "hooks/hooks.json"];

/** Lists the folders that were made for the mod, innermost first. */
const recordOf = (env: Env): string => join(dirsOf(env).data, `mod-${shortHash(modFolder(env))}.json`);

const built = (name: string): string => readText(join(packageDir, "dist/mod", name)) ?? "";

const staleFiles = (env: Env): string[] =>
  files.filter((name) => attempt(() => readText(join(modFolder(env), name))) !== built(name));

export const isModCurrent = (env: Env): boolean => staleFiles(env).length === 0;

export function installMod(env: Env): void {
  const skills = dirname(modFolder(env));
  const missing = [skills, dirname(skills)].filter((folder) => !statOf(folder));
  if (missing.length) writeAtomic(recordOf(env), JSON.stringify(missing));
  mkdirSync(skills, { recursive: true });
  for (const name of staleFiles(env)) writeAtomic(join(modFolder(env), name), built(name));
}

export function removeMod(env: Env): void {
  rmSync(modFolder(env), { recursive: true, force: true });
  for (const folder of readJson<string[]>(recordOf(env)) ?? []) attempt(() => rmdirSync(folder));
  rmSync(recordOf(env), { force: true });
}
