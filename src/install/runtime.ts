import { cpSync, lstatSync, readdirSync, realpathSync, renameSync, rmSync, symlinkSync, unlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, relative } from "node:path";
import { relayFile, relayScript } from "../daemon/transport/relay/relay.ts";
import type { Dirs, Env } from "../lib/dirs.ts";
import { attempt, Failure } from "../lib/errors.ts";
import { makePrivateDir, readJson, replaceFile, statOf, writeAtomic } from "../lib/fs/files.ts";
import { isWindows, within } from "../lib/paths.ts";
import { currentLink, installedDir, launcherFile, packageDir } from "../lib/self.ts";
import { shellQuote } from "../lib/text/text.ts";
import { lastingNode, ownNodeFile } from "./lasting-node.ts";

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
  // With no filter, Node 22 copies natively, and on Windows garbles a path that is not ASCII.
  const options = { recursive: true, dereference: true, filter: () => true };
  for (const [name = "", from = ""] of [...parts, ...libraries]) cpSync(from, join(draft, name), options);
  rmSync(to, { recursive: true, force: true });
  replaceFile(draft, to);
}

function writeLaunchers(dirs: Dirs, cli: string, mode: number): void {
  const node = lastingNode(dirs);
  const script = `#!/bin/sh\nnode=${shellQuote(node)}\n[ -x "$node" ] || node=node\nexec "$node" ${shellQuote(cli)} "$@"\n`;
  writeAtomic(launcherFile(dirs), script, { mode });
  if (!isWindows) return;
  // cmd reads a batch file in the console's code page, so the folders, which hold the user's name, are relative.
  const quoted = (path: string): string =>
    `"${within(dirs.data, path) ? `%~dp0..\\${relative(dirs.data, path)}` : path}"`;
  const lines = [
    "@setlocal",
    `@set node=${quoted(node)}`,
    "@if not exist %node% set node=node.exe",
    `@%node% ${quoted(cli)} %*`,
  ];
  writeAtomic(`${launcherFile(dirs)}.cmd`, `${lines.join("\r\n")}\r\n`);
}

/** Windows cannot replace a link to a folder in one step, so there `current` is a folder whose one program passes on. */
function makeCurrent(dirs: Dirs, target: string): void {
  const current = currentLink(dirs);
  if (isWindows) {
    if (lstatSync(current, { throwIfNoEntry: false })?.isSymbolicLink()) unlinkSync(current);
    writeAtomic(join(current, "dist/cli.cjs"), `require("../../runtime/${basename(target)}/dist/cli.cjs");\n`);
    writeAtomic(join(current, "build-id"), basename(target));
  } else {
    const link = `${current}.${process.pid}.tmp`;
    symlinkSync(target, link);
    renameSync(link, current);
  }
}

export function copyRuntime(dirs: Dirs): void {
  // Under Bun the daemon gets no word of what the relay writes, and each event waits two seconds.
  if (process.versions.bun)
    throw new Failure("Tenterhook needs Node, and this is Bun. Run it with `npx`, or with `bunx` without --bun.");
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
    relayScript(dirs, env, lastingNode(dirs)).replace("\n", () => `\n${prologue}`),
    { mode },
  );
  writeLaunchers(dirs, join(target, "dist/cli.cjs"), mode);
  makeCurrent(dirs, target);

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
    dirname(ownNodeFile(dirs)),
  ]) {
    try {
      rmSync(path, { recursive: true, force: true, maxRetries: 5 });
    } catch (error) {
      // Windows keeps the files of a program that runs, and this one may run from there.
      if (!isWindows) throw error;
    }
  }
}
