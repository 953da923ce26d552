import { constants, type Dirent, rmdirSync } from "node:fs";
import { chmod, copyFile, lstat, mkdir, readdir, readlink, rm, symlink, utimes, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join } from "node:path";
import type { Dirs } from "../../../lib/dirs.ts";
import { attempt, Failure } from "../../../lib/errors.ts";
import { makePrivateDir, statOf } from "../../../lib/fs/files.ts";
import { git } from "../../../lib/git/git.ts";
import { findRepo } from "../../../lib/git/repo.ts";
import { shortHash } from "../../../lib/hash.ts";
import { tryLock, withLock } from "../../../lib/lock.ts";
import { logFailure } from "../../../lib/log.ts";
import { pathWithin } from "../../../lib/paths.ts";
import type { Overlay } from "../changes/change.ts";
import { holdsPackages } from "../changes/dependencies.ts";
import { commitOf } from "../changes/since-commit.ts";
import { gitIn, type Site } from "../gates.ts";

const limits = { fileBytes: 2 ** 26, bytes: 2 ** 31, files: 300_000 };

const cacheName = /^(__pycache__|\.(\w+_cache|cache|turbo|nx|gradle|tox|nox|next|vite(-temp|st)?|tmp))$/;

interface Copying {
  site: Site;
  /** The worktree that is read, and the folder that stands for it. */
  from: string;
  to: string;
  /** Only installed packages are wanted, and only where the copy has none. */
  packagesOnly: boolean;
  bytes: number;
  files: number;
}

/** Fails only once all have ended, so that nothing still writes to a copy that is being removed. */
async function allOf(work: Promise<void>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) if (result.status === "rejected") throw result.reason;
}

/** A link that points into the worktree points into the copy. */
async function copyLink({ from, to }: Copying, path: string): Promise<void> {
  const target = await readlink(join(from, path));
  const inside = isAbsolute(target) ? pathWithin(from, target) : undefined;
  const leaves = pathWithin(from, join(from, dirname(path), target)) === undefined && !isAbsolute(target);
  const there = inside === undefined ? (leaves ? join(from, dirname(path), target) : target) : join(to, inside);
  await symlink(there, join(to, path), statOf(join(from, path))?.isDirectory() ? "junction" : "file");
}

/**
 * A `node_modules` of the copy's own, with a link for each package. So a workspace's links lead to the copy's packages,
 * and an install or a cache in it leaves the user's alone.
 */
async function mirrorPackages(copying: Copying, path: string): Promise<void> {
  const { from, to } = copying;
  await mkdir(join(to, path));
  for (const entry of await readdir(join(from, path), { withFileTypes: true })) {
    const inner = join(path, entry.name);
    if (entry.isSymbolicLink()) await copyLink(copying, inner);
    else if (entry.isFile()) await copyFile(join(from, inner), join(to, inner));
    else if (/^(@|\.bin$)/.test(entry.name)) await mirrorPackages(copying, inner);
    else if (!cacheName.test(entry.name)) await symlink(join(from, inner), join(to, inner), "junction");
  }
}

async function copyEntry(copying: Copying, path: string, entry: Dirent): Promise<void> {
  const [source, target] = [join(copying.from, path), join(copying.to, path)];
  if (entry.name === ".git") return;
  if (!entry.isFile() && holdsPackages(source, entry.name)) {
    if (statOf(target) || !statOf(source)) return;
    return entry.name === "node_modules" ? mirrorPackages(copying, path) : symlink(source, target, "junction");
  }
  if (entry.isDirectory()) {
    if (copying.packagesOnly) {
      if (!statOf(target)?.isDirectory()) return;
      // Git leaves a submodule's folder empty, so it gets the files that the worktree has there.
      const isSubmodule = statOf(join(source, ".git")) && !(await readdir(target)).length;
      return copyFolder({ ...copying, packagesOnly: !isSubmodule }, path);
    }
    const otherWorktree = statOf(join(source, ".git"))?.isFile() && findRepo(source)?.mainRoot !== source;
    const ours = pathWithin(source, copying.to) !== undefined;
    if (otherWorktree || ours || cacheName.test(entry.name) || statOf(join(source, "CACHEDIR.TAG"))) return;
    await mkdir(target);
    return copyFolder(copying, path);
  }
  if (copying.packagesOnly) return;
  if (entry.isSymbolicLink()) return copyLink(copying, path);
  const { size, atime, mtimeMs } = await lstat(source);
  if (!entry.isFile() || size > limits.fileBytes) return;
  copying.bytes += size;
  if (copying.bytes > limits.bytes || ++copying.files > limits.files)
    throw new Failure("the worktree is over the limit of 2 GiB or 300,000 files for a copy");
  await copyFile(source, target, constants.COPYFILE_FICLONE);
  // Make and its like go by these times.
  await utimes(target, atime, mtimeMs / 1000);
}

async function copyFolder(copying: Copying, path: string): Promise<void> {
  copying.site.signal?.throwIfAborted();
  const entries = await readdir(join(copying.from, path), { withFileTypes: true });
  // A file can go, or be out of reach, while its folder is read.
  const copy = (entry: Dirent): Promise<void> =>
    copyEntry(copying, join(path, entry.name), entry).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT" && error.code !== "EACCES") throw error;
    });
  await allOf(entries.filter((entry) => entry.isFile()).map(copy));
  for (const entry of entries) if (!entry.isFile()) await copy(entry);
}

/** A repository of the copy's own, which reads the user's objects and writes to none. */
async function addRepository(site: Site, folder: string, commit: string | undefined): Promise<void> {
  const { repo } = site.project;
  if (!repo) return;
  const there = { ...gitIn(site), cwd: folder, timeoutMs: 300_000 };
  const head = commit ?? (await commitOf(site, "HEAD"));
  await git(["init", "--quiet", "--template=", `--object-format=${head?.length === 64 ? "sha256" : "sha1"}`], there);
  await writeFile(join(folder, ".git/objects/info/alternates"), `${join(repo.commonDir, "objects")}\n`);
  await copyFile(join(repo.commonDir, "shallow"), join(folder, ".git/shallow")).catch(() => {});
  if (!head) return;
  const refs = await git(["for-each-ref", "--format=%(objectname) %(refname)"], gitIn(site));
  await writeFile(join(folder, ".git/packed-refs"), refs);
  await writeFile(join(folder, ".git/HEAD"), `${head}\n`);
  await git(["read-tree", ...(commit ? ["--reset", "-u"] : []), head], there);
}

async function layOver(folder: string, overlay: Overlay): Promise<void> {
  // No path may lead through a link, which could end in the user's own files.
  const clear = async (path: string): Promise<void> => {
    const parts = path.split("/");
    for (let depth = 1; depth <= parts.length; depth++) {
      const place = join(folder, ...parts.slice(0, depth));
      const isFolder = (await lstat(place).catch(() => undefined))?.isDirectory();
      if (!isFolder || depth === parts.length) return rm(place, { recursive: true, force: true });
    }
  };
  for (const path of overlay.keys()) {
    await clear(path);
    // A folder that held only new files is new itself.
    let parent = dirname(path);
    while (parent !== "." && attempt(() => [rmdirSync(join(folder, parent))])) parent = dirname(parent);
  }
  for (const [path, version] of overlay) {
    if (!version) continue;
    const [file, content] = [join(folder, path), await version.read()];
    if (!content) throw new Failure(`the earlier version of ${path} was not kept`);
    await mkdir(dirname(file), { recursive: true });
    if (version.mode === undefined) await symlink(content, file);
    else await writeFile(file, content).then(() => chmod(file, version.mode ?? 0));
  }
}

const copiesDir = (dirs: Dirs): string => join(dirs.state, "copies");
const lockOf = (dirs: Dirs, name: string): string => join(dirs.state, "checking", `copy-${name}.lock`);
const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });

/**
 * Gives `work` a scratch copy of the worktree, or of a commit, with `overlay` laid over it, and then deletes the copy.
 * Installed packages are linked, from the main checkout where the worktree has none. Each `slot` always has the same
 * path, so that compilers' caches hold from one copy to the next.
 */
export function inCopy<T>(
  site: Site,
  { slot, commit, overlay }: { slot: string; commit?: string; overlay?: Overlay },
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const { root, key } = site.project;
  const name = shortHash(`${root}\0${slot}`).slice(0, 12);
  const parent = join(copiesDir(site.dirs), name);
  return withLock(lockOf(site.dirs, name), site.signal, async () => {
    const to = join(parent, basename(root));
    const copy = (from: string, packagesOnly: boolean): Promise<void> =>
      copyFolder({ site, from, to, packagesOnly, bytes: 0, files: 0 }, "");
    try {
      await remove(parent);
      makePrivateDir(to);
      if (commit) {
        await addRepository(site, to, commit);
        await copy(root, true);
        for (const env of (await readdir(root)).filter((file) => /^\.env(\.|$)/.test(file)))
          await copyFile(join(root, env), join(to, env), constants.COPYFILE_EXCL).catch(() => {});
      } else await allOf([addRepository(site, to, undefined), copy(root, false)]);
      if (key !== root && statOf(key)) await copy(key, true);
      if (overlay) await layOver(to, overlay);
      return await work(to);
    } finally {
      await remove(parent).catch(logFailure(site.dirs, "gates"));
    }
  });
}

/** Deletes the copies that a killed process left. */
export async function removeAbandonedCopies(dirs: Dirs): Promise<void> {
  for (const name of await readdir(copiesDir(dirs)).catch(() => [])) {
    const release = tryLock(lockOf(dirs, name));
    if (release) await remove(join(copiesDir(dirs), name)).finally(release);
  }
}
