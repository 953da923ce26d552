import { cpSync, readdirSync, realpathSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { relayFile, relayScript } from "../daemon/transport/relay/relay.ts";
import type { Dirs, Env } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { makePrivateDir, readJson, statOf, writeAtomic } from "../lib/fs/files.ts";
import { currentLink, installedDir, launcherFile, packageDir } from "../lib/self.ts";
import { shellQuote } from "../lib/text/text.ts";

interface Manifest {
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
}

/** The folders of the packages that the bundle leaves out, and of theirs, wherever the package manager put them. */
function dependenciesOf(folder: string, found = new Map<string, string>()): Map<string, string> {
  const manifest = readJson<Manifest>(join(folder, "package.json"));
  for (const name of Object.keys({ ...manifest?.dependencies, ...manifest?.optionalDependencies })) {
    const places = createRequire(join(folder, "package.json")).resolve.paths(name) ?? [];
    const place = places.map((base) => join(base, name)).find((path) => statOf(path));
    if (!place || found.has(name)) continue;
    found.set(name, realpathSync(place));
    dependenciesOf(realpathSync(place), found);
  }
  return found;
}

function copyPackage(to: string): void {
  const draft = `${to}.${process.pid}.tmp`;
  const parts = [
    ["dist", join(packageDir, "dist")],
    ["package.json", join(packageDir, "package.json")],
  ];
  const libraries = [...dependenciesOf(packageDir)].map(([name, from]) => [join("node_modules", name), from]);
  makePrivateDir(draft);
  for (const [name = "", from = ""] of [...parts, ...libraries])
    cpSync(from, join(draft, name), { recursive: true, dereference: true });
  rmSync(to, { recursive: true, force: true });
  renameSync(draft, to);
}

export function copyRuntime(dirs: Dirs): void {
  const target = installedDir(dirs);
  if (!["dist/cli.cjs", "dist/build-id", "node_modules"].every((name) => statOf(join(target, name))))
    copyPackage(target);
}

/**
 * Copies this build to the data folder and points the relay at it. The folder that we run from may then be deleted.
 * `prologue` is a line for the relay to start with.
 */
export function installRuntime(dirs: Dirs, env: Env, { mode = 0o700, prologue = "" } = {}): void {
  const target = installedDir(dirs);
  copyRuntime(dirs);
  writeAtomic(
    relayFile(dirs),
    relayScript(dirs, env).replace("\n", () => `\n${prologue}`),
    { mode },
  );
  const launcher = `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(join(target, "dist/cli.cjs"))} "$@"\n`;
  writeAtomic(launcherFile(dirs), launcher, { mode });
  const link = `${currentLink(dirs)}.${process.pid}.tmp`;
  symlinkSync(target, link, "junction");
  if (process.platform === "win32") rmSync(currentLink(dirs), { force: true });
  renameSync(link, currentLink(dirs));

  // The build before this one stays, for hooks that are in the middle of a long wait.
  const others = readdirSync(dirname(target))
    .filter((name) => name !== basename(target))
    .map((name) => join(dirname(target), name))
    .sort((a, b) => (statOf(b)?.mtimeMs ?? 0) - (statOf(a)?.mtimeMs ?? 0));
  for (const old of others.slice(1)) attempt(() => rmSync(old, { recursive: true }));
}

export function removeRuntime(dirs: Dirs): void {
  for (const path of [
    relayFile(dirs),
    join(dirs.data, "direct.json"),
    currentLink(dirs),
    dirname(launcherFile(dirs)),
    dirname(installedDir(dirs)),
  ])
    rmSync(path, { recursive: true, force: true });
}
