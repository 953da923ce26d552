import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Dirs, dirsOf, type Env } from "./dirs.ts";
import { statOf } from "./fs/files.ts";

/** This package's root: two folders above this source file, one above a bundled chunk. */
export const packageDir: string = fileURLToPath(
  new URL(import.meta.url.endsWith(".ts") ? "../.." : "..", import.meta.url),
);

let id: string | undefined;

/** The version and a hash of the bundle, such as `0.1.0-3fa2b1c4`. */
export function buildId(): string {
  id ??= readFileSync(join(packageDir, "dist/build-id"), "utf8");
  return id;
}

export const installedDir = (dirs: Dirs): string => join(dirs.data, "runtime", buildId());

/** A link to the installed runtime, at a path that no upgrade changes. */
export const currentLink = (dirs: Dirs): string => join(dirs.data, "current");

/** Runs the installed command line with the Node that installed it, whatever the PATH. */
export const launcherFile = (dirs: Dirs): string => join(dirs.data, "bin/tenterhook");

/** A file of `dist`, from the copy that `init` installed if there is one: that copy outlives `npx` caches. */
export function programPath(name: string, dirs: Dirs): string {
  const installed = join(installedDir(dirs), "dist", name);
  return statOf(installed) ? installed : join(packageDir, "dist", name);
}

/** Starts one of our programs with every descriptor closed, so that no host waits for it. */
export function startDetached(
  name: string,
  args: string[],
  options: { env: Env; cwd?: string; nodeFlags?: string[] },
): void {
  const { env, cwd = "/", nodeFlags = [] } = options;
  // Most hook processes start nothing, and this module takes milliseconds to load.
  const { spawn }: typeof import("node:child_process") = createRequire(import.meta.url)("node:child_process");
  const argv = [...nodeFlags, programPath(name, dirsOf(env)), ...args];
  spawn(process.execPath, argv, { cwd, env, detached: true, stdio: "ignore", windowsHide: true })
    .on("error", () => {})
    .unref();
}
