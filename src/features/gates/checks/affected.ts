import { join, posix } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { readText } from "../../../lib/fs/files.ts";
import { git } from "../../../lib/git/git.ts";
import { logFailure } from "../../../lib/log.ts";
import { pathWithin } from "../../../lib/paths.ts";
import { run } from "../../../lib/process/run.ts";
import { matcherOfGlobs } from "../../../lib/text/globs.ts";
import { gitIn, type Site } from "../gates.ts";
import { type WorkspaceTool, workspaceToolOf } from "./workspace-tools.ts";

interface Package {
  name: string;
  /** From the workspace's top, with `/`. Empty for the top itself. */
  folder: string;
  /** The packages that it imports, and those that only its tests do. */
  uses: string[];
  testsUse?: string[];
}

const manifestAt = (folder: string) => attempt(() => JSON.parse(readText(join(folder, "package.json")) ?? ""));

async function nodePackages(site: Site, top: string): Promise<Package[]> {
  const { workspaces } = manifestAt(top) ?? {};
  const pnpmFile = readText(join(top, "pnpm-workspace.yaml"));
  const pnpm = pnpmFile ? (await import("yaml")).parse(pnpmFile)?.packages : undefined;
  const globs: string[] = (pnpm ?? workspaces?.packages ?? workspaces ?? []).map((glob: string) =>
    glob.replace(/^(!?)\.\/|\/$/g, "$1"),
  );
  const isMember = matcherOfGlobs(globs.map((glob) => `${glob}/package.json`));
  const listed = await git(["ls-files", "-zco", "--exclude-standard", "*/package.json"], { ...gitIn(site), cwd: top });
  const folders = listed.split("\0").filter(Boolean).map(posix.dirname);
  return folders.flatMap((folder) => {
    const manifest = globs.length && isMember(`${folder}/package.json`) && manifestAt(join(top, folder));
    if (!manifest) return [];
    const { name = folder, dependencies, devDependencies, peerDependencies, optionalDependencies } = manifest;
    const uses = Object.keys({ ...dependencies, ...devDependencies, ...peerDependencies, ...optionalDependencies });
    return { name, folder, uses };
  });
}

async function ask({ env, signal }: Site, cwd: string, command: string[]): Promise<string> {
  const { code, stdout } = await run(command, { cwd, env, signal, timeoutMs: 60_000, maxBytes: 2 ** 27 });
  if (code !== 0) throw new Error(`${command[0]} did not list the packages`);
  return stdout;
}

async function goPackages(site: Site, top: string, command: string): Promise<Package[]> {
  const format = '{{.ImportPath}}\t{{.Dir}}\t{{join .Deps " "}}\t{{join .TestImports " "}} {{join .XTestImports " "}}';
  const lines = (
    await ask(site, top, ["go", "list", "-e", "-f", format, ...(command.match(/\S+\/\.\.\.(?= |$)/g) ?? [])])
  )
    .split("\n")
    .filter(Boolean);
  return lines.map((line) => {
    const [name = "", dir = "", uses = "", testsUse = ""] = line.split("\t");
    return { name, folder: pathWithin(top, dir) ?? dir, uses: uses.split(" "), testsUse: testsUse.split(" ") };
  });
}

async function cargoPackages(site: Site, top: string): Promise<Package[]> {
  const listed = await ask(site, top, ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"]);
  const packages: { name: string; manifest_path: string; dependencies: { name: string }[] }[] =
    JSON.parse(listed).packages;
  return packages.map(({ name, manifest_path, dependencies }) => ({
    name,
    folder: pathWithin(top, join(manifest_path, "..")) ?? manifest_path,
    uses: dependencies.map((dependency) => dependency.name),
  }));
}

/** The packages that hold the files, and all that depend on those. Undefined if a file may bear on every package. */
function affectedBy(files: string[], packages: Package[], tool: WorkspaceTool): Package[] | undefined {
  const deepestFirst = packages.toSorted((a, b) => b.folder.length - a.folder.length);
  const affected = new Set<string>();
  for (const file of files) {
    const owner = deepestFirst.find(({ folder }) => !folder || file.startsWith(`${folder}/`));
    // A manifest can rename a package, or change what the others resolve.
    if (!owner || /(^|\/)(package\.json|Cargo\.(toml|lock)|go\.(mod|sum|work))$/.test(file)) return undefined;
    const inGoPackage =
      posix.dirname(file) === (owner.folder || ".") || `/${file}`.includes(`${owner.folder}/testdata/`);
    if (tool === "go" ? !inGoPackage : !owner.folder && !/^(src|tests)\//.test(file)) return undefined;
    affected.add(owner.name);
  }
  for (const name of affected) for (const other of packages) if (other.uses.includes(name)) affected.add(other.name);
  return packages.filter(({ name, testsUse }) => affected.has(name) || testsUse?.some((used) => affected.has(used)));
}

/** Such a word means the same in double quotes to every shell. */
const isPlain = (word: string): boolean => /^[\w@+./ -]+$/.test(word);

const listers = { go: goPackages, cargo: cargoPackages, npm: nodePackages, pnpm: nodePackages, turbo: nodePackages };

/** A workspace's command, narrowed to what `files` affect. In any doubt it is the whole command. `files` are from `top`. */
export async function affectedCommand(site: Site, top: string, command: string, files: string[]): Promise<string> {
  const found = workspaceToolOf(command);
  if (!found || !files.length) return command;
  const { tool, narrow } = found;
  if (tool === "nx") return files.length <= 100 && files.every(isPlain) ? narrow(files) : command;
  const packages = await listers[tool](site, top, command).catch(logFailure(site.dirs, "gates"));
  const affected = packages && affectedBy(files, packages, tool);
  if (!affected || affected.length === packages.length || affected.length > 100) return command;
  const words = affected.map(({ name, folder }) => (tool === "cargo" ? name : `./${folder}`));
  return words.every(isPlain) ? narrow(words) : command;
}
