import { basename, dirname, join } from "node:path";
import type { Env } from "../../../lib/dirs.ts";
import { attempt } from "../../../lib/errors.ts";
import { readText } from "../../../lib/fs/files.ts";
import { findRepo } from "../../../lib/git/repo.ts";
import { resolvePath } from "../../../lib/paths.ts";
import { namesIn, pathFrom, statsAt } from "../paths.ts";

/** A file that a tool puts into a folder of its own making. */
const markers = ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "conda-meta", "meson-private"];

/** By a folder's name, the files beside it from which a tool makes it again. */
const madeFrom: Record<string, RegExp> = {
  node_modules: /^(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?|deno\.lock)$/,
  bower_components: /^bower\.json$/,
  vendor: /^(composer\.lock|go\.sum|Gemfile\.lock)$/,
  Pods: /^Podfile\.lock$/,
  deps: /^mix\.lock$/,
  _build: /^(mix\.exs|dune-project|rebar\.config|conf\.py)$/,
  target: /^(Cargo\.toml|pom\.xml|build\.sbt|project\.clj)$/,
  build: /^((build|settings)\.gradle(\.kts)?|pubspec\.yaml|(svelte|docusaurus|react-router)\.config\.\w+)$/,
  dist: /^((vite|webpack|rollup|rspack|rsbuild|tsup|tsdown|astro|vue)\.config\.\w+|angular\.json|nest-cli\.json)$/,
  "dist-newstyle": /\.cabal$|^cabal\.project$/,
  obj: /\.(cs|fs|vb)proj$/,
  bin: /\.(cs|fs|vb)proj$/,
  Library: /^ProjectSettings$/,
  _site: /^(_config\.yml|\.?eleventy\.(config\.)?\w+)$/,
  "zig-out": /^build\.zig$/,
  ".zig-cache": /^build\.zig$/,
  ".build": /^Package\.swift$/,
  ".dart_tool": /^pubspec\.yaml$/,
  ".gradle": /^(build|settings)\.gradle(\.kts)?$/,
  ".stack-work": /^stack\.yaml$/,
  ".tox": /^(tox\.ini|pyproject\.toml|setup\.cfg)$/,
  ".nox": /^noxfile\.py$/,
  ".angular": /^angular\.json$/,
  ".nx": /^nx\.json$/,
  ...Object.fromEntries(
    [".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".docusaurus", ".pnpm-store"].map((name) => [
      name,
      /^package\.json$/,
    ]),
  ),
};

/** Folders that are a tool's by their own name and their parent's. */
const byPlace = /\/(__pycache__|\.terraform\/(providers|modules)|\.yarn\/(cache|unplugged))$/;

const has = (path: string): boolean => attempt(() => statsAt(path)) !== undefined;

function isTypeScriptOutput(folder: string): boolean {
  const config = join(dirname(folder), "tsconfig.json");
  const outDir = has(config) && attempt(() => readText(config))?.match(/^(?!\s*\/\/).*"outDir"\s*:\s*"([^"]+)"/m)?.[1];
  return Boolean(outDir) && resolvePath(dirname(folder), outDir || "") === folder;
}

/** Whether something shows that a tool makes this folder. A name such as `out` or `logs` shows nothing. */
export function looksRebuildable(folder: string): boolean {
  const name = basename(folder);
  const source = Object.hasOwn(madeFrom, name) ? madeFrom[name] : undefined;
  if (source && attempt(() => namesIn(dirname(folder)))?.some((sibling) => source.test(sibling))) return true;
  if (byPlace.test(folder) || isTypeScriptOutput(folder)) return true;
  // A build inside the source folder leaves its marker among the person's files.
  return (
    markers.some((marker) => has(join(folder, marker))) &&
    !has(join(folder, "CMakeLists.txt")) &&
    !has(join(folder, ".git"))
  );
}

const foldersAtOnce = 200;

/** Those of the folders in which git tracks a file. Such a folder is somebody's work, whatever it looks like. */
export async function trackedAmong(folders: readonly string[], env: Env): Promise<Set<string>> {
  const byRepo = new Map<string, string[]>();
  for (const folder of folders) {
    const root = findRepo(dirname(folder))?.root;
    if (root) byRepo.set(root, [...(byRepo.get(root) ?? []), folder]);
  }
  const tracked = new Set<string>();
  for (const [root, all] of byRepo) {
    const { git } = await import("../../../lib/git/git.ts");
    for (let start = 0; start < all.length; start += foldersAtOnce) {
      const some = all.slice(start, start + foldersAtOnce);
      const args = ["ls-files", "-z", "--", ...some.map((folder) => pathFrom(root, folder))];
      const listing = await git(args, { cwd: root, env, gitEnv: { GIT_LITERAL_PATHSPECS: "1" } }).catch(() => "");
      for (const folder of some) if (`\0${listing}`.includes(`\0${pathFrom(root, folder)}/`)) tracked.add(folder);
    }
  }
  return tracked;
}
