import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { shortHash } from "../../src/lib/hash.ts";

/** What the tests of other platforms download is kept here, between runs and between checkouts. */
export const cache = process.env.TENTERHOOK_TEST_CACHE ?? join(homedir(), ".cache/tenterhook-platforms");

export function mustRun(command: string[], cwd = "/"): void {
  const [program = "", ...args] = command;
  const { status, error, stdout, stderr } = spawnSync(program, args, { cwd, encoding: "utf8", maxBuffer: 2 ** 28 });
  if (status !== 0) throw new Error(`${command.join(" ")} failed: ${error?.message ?? ""}\n${stdout}${stderr}`);
}

/** A folder of the cache, which `fill` makes once for each `recipe`. One that was cut short is never used. */
export function cached(name: string, recipe: unknown, fill: (folder: string) => void): string {
  const folder = join(cache, `${name}-${shortHash(JSON.stringify(recipe))}`);
  if (existsSync(folder)) return folder;
  console.log(`Setting up ${name} in ${folder}`);
  const draft = `${folder}.${process.pid}.tmp`;
  mkdirSync(cache, { recursive: true });
  try {
    fill(draft);
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

export const npmFlags = ["--ignore-scripts", "--no-audit", "--no-fund"];

/** The `node_modules` of these packages, whatever system they are for. */
export function npmPackages(name: string, dependencies: Record<string, string>): string {
  const folder = cached(name, dependencies, (draft) => {
    mkdirSync(draft);
    writeFileSync(join(draft, "package.json"), JSON.stringify({ dependencies }));
    mustRun(["npm", "install", "--force", "--no-bin-links", ...npmFlags], draft);
  });
  return join(folder, "node_modules");
}

/** The version of a package that the other tests run. */
export const hostVersion = (name: string): string =>
  JSON.parse(readFileSync("test/hosts/package.json", "utf8")).dependencies[name];

/** These tests mount file systems, which takes root, and install Debian's packages. */
export function requireDebian(...packages: string[]): void {
  if (process.platform !== "linux" || process.arch !== "x64" || process.getuid?.() !== 0)
    throw new Error("Run this as root on an x86-64 Debian machine.");
  const isInstalled = (name: string): boolean =>
    spawnSync("dpkg-query", ["-W", "-f", "${db:Status-Status}", name], { encoding: "utf8" }).stdout === "installed";
  const missing = packages.filter((name) => !isInstalled(name));
  if (!missing.length) return;
  mustRun(["apt-get", "update", "-qq"]);
  mustRun(["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "-qq", ...missing]);
}

/** The Debian mirror that apt is set to use. */
export function debianMirror(): string {
  const list = (): string =>
    execFileSync("apt-get", ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"], { encoding: "utf8" }).trim();
  if (!list()) mustRun(["apt-get", "update", "-qq"]);
  return list().split("\n")[0] ?? "";
}

export const vitest = ["node_modules/vitest/vitest.mjs", "run"];

/** The tests read `dist`, which is built here once, and not again by each run of Vitest. */
export function build(): void {
  if (!process.env.TENTERHOOK_TEST_BUILT)
    mustRun(["node", "node_modules/jiti/lib/jiti-cli.mjs", "scripts/build.ts"], ".");
  process.env.TENTERHOOK_TEST_BUILT = "1";
}
