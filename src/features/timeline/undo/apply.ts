import { chmodSync, linkSync, mkdirSync, rmdirSync, rmSync, symlinkSync, unlinkSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { attempt, Failure, messageOf } from "../../../lib/errors.ts";
import { statOf } from "../../../lib/fs/files.ts";
import { ancestors } from "../../../lib/git/repo.ts";
import { eachInSlices } from "../../../lib/slices.ts";
import { childOf, gitFolderOf, isRealFolder, onDisk, pathFrom, statsAt } from "../paths.ts";
import { unsavedAt, whyUnsaved } from "../read/coverage.ts";
import { shownPath } from "../read/history.ts";
import { sync } from "../scan/sync.ts";
import type { Site } from "../site.ts";
import { closeCall, openCall } from "../steps/open-calls.ts";
import { writeContent } from "../store/content.ts";
import type { Store } from "../store/database.ts";
import { absent, decode, hashOf, isFolder, isLeaf, isSkipped } from "../store/version.ts";
import type { Item, Plan } from "./plan.ts";

/** Runs work of Tenterhook's own as one step. `paths` must have been saved. Gives the step, if anything changed. */
export async function asStep(
  store: Store,
  site: Site,
  step: { kind: "call" | "undo"; root: string; label: string; paths: string[] },
  work: () => Promise<void>,
): Promise<number | undefined> {
  const { kind, root, label, paths } = step;
  const reach = { roots: [], runsPrograms: false, named: paths, globs: [], expanded: [], saved: paths };
  const id = openCall(store, { kind, call_key: "", root, label, pid: process.pid, reach });
  let failure: { error: unknown } | undefined;
  await work().catch((error: unknown) => {
    failure = { error };
  });
  await sync(store, { ...site, signal: undefined }, { roots: [], named: paths });
  const made = closeCall(store, id);
  if (failure) throw failure.error;
  return made;
}

function refuseUnsaved(store: Store, { items, root }: Plan): void {
  for (const { path, wanted, now } of items) {
    // A folder is only removed once it is empty, unless a file must take its place.
    const stays = !isLeaf(now) && !isLeaf(wanted) && now !== absent;
    const why = stays
      ? undefined
      : now === absent && dirname(path) !== path
        ? unseen(store, path)
        : whyUnsaved(store, now);
    if (why)
      throw new Failure(
        `Nothing was restored: newer work at ${shownPath(root, path)} is in the way, and ${why}. Move it aside.`,
      );
  }
}

/** Something is there that the timeline has not seen. */
const unseen = (store: Store, path: string): string | undefined =>
  isRealFolder(dirname(path)) && statsAt(path)?.isFile() ? unsavedAt(store, path)[0]?.why : undefined;

/** Lets the owner write in the folders that hold the items. Gives the modes to put back. */
function unlockFolders(items: readonly Item[]): Map<string, number> {
  const modes = new Map<string, number>();
  for (const parent of new Set(items.map(({ path }) => dirname(path)))) {
    const folder = ancestors(parent).find((each) => attempt(() => statsAt(each))) ?? parent;
    const stats = attempt(() => statsAt(folder));
    if (!stats?.isDirectory() || (stats.mode & 0o700) === 0o700 || modes.has(folder)) continue;
    modes.set(folder, stats.mode & 0o7777);
    attempt(() => chmodSync(onDisk(folder), stats.mode | 0o700));
  }
  return modes;
}

const onlyModeDiffers = ({ wanted, now }: Item): boolean =>
  hashOf(wanted) !== undefined && hashOf(wanted) === hashOf(now);

function clear(item: Item): void {
  const { path, wanted, now } = item;
  if (isLeaf(now) && !isLeaf(wanted)) unlinkSync(onDisk(path));
  else if (isLeaf(wanted) && (isFolder(now) || isSkipped(now))) rmSync(onDisk(path), { recursive: true, force: true });
  // A folder that holds newer files stays.
  else if (isFolder(now) && wanted === absent) attempt(() => rmdirSync(onDisk(path)));
}

/** On Windows a junction is the one link that needs no privilege. Its target is an absolute path to a folder. */
const linkType = (target: string): "junction" | null =>
  isAbsolute(target) && statOf(target)?.isDirectory() !== false ? "junction" : null;

/** Files are written in place, with no draft beside them: both versions are saved, and a kill must leave no litter. */
function put(store: Store, item: Item, linkTo?: string): void {
  const [file, version] = [onDisk(item.path), decode(item.wanted)];
  if (!version) return;
  mkdirSync(onDisk(dirname(item.path)), { recursive: true });
  if (version.kind === "folder") return void mkdirSync(file, { recursive: true, mode: 0o700 });
  if (!onlyModeDiffers(item)) {
    rmSync(file, { force: true });
    if (version.kind === "link") symlinkSync(onDisk(version.target), file, linkType(version.target));
    else if (linkTo) linkSync(onDisk(linkTo), file);
    else if (version.kind === "file") writeContent(store, version.hash ?? "", file);
  }
  if (version.kind === "file") chmodSync(file, version.mode);
}

/** For a file that is a hard link of an earlier item, and is to get the same version, that item's path. */
function hardLinksAmong(items: readonly Item[]): Map<string, string> {
  const firsts = new Map<string, string>();
  const links = new Map<string, string>();
  for (const { path, wanted, now } of items) {
    const stats = hashOf(wanted) && isLeaf(now) ? attempt(() => statsAt(path)) : undefined;
    if (!stats || stats.nlink < 2) continue;
    const key = `${stats.dev} ${stats.ino} ${wanted}`;
    const first = firsts.get(key);
    if (first) links.set(path, first);
    else firsts.set(key, path);
  }
  return links;
}

async function carryOut(store: Store, { items, rescues }: Plan): Promise<void> {
  const modes = unlockFolders(items);
  const links = hardLinksAmong(items);
  try {
    await eachInSlices(items.toReversed(), clear);
    await eachInSlices(items, (item) => put(store, item, links.get(item.path)));
    // SQLite's index of a log describes the log that was just replaced.
    for (const { path } of items)
      if (path.endsWith("-wal")) rmSync(onDisk(`${path.slice(0, -4)}-shm`), { force: true });
    for (const { path, wanted } of items) {
      const version = decode(wanted);
      if (version?.kind === "folder") modes.set(path, version.mode);
      else if (version) modes.delete(path);
    }
  } finally {
    // Last, and the deepest first: a folder may be read-only.
    for (const [folder, mode] of [...modes].sort(([a], [b]) => b.length - a.length))
      attempt(() => chmodSync(onDisk(folder), mode));
  }
  for (const rescue of rescues) await rescue.run();
}

/** Carries out a plan as a step of its own, which holds all that it replaced. Gives that step. */
export async function applyPlan(store: Store, site: Site, plan: Plan): Promise<number | undefined> {
  const { steps, root, items, rescues, partial } = plan;
  refuseUnsaved(store, plan);
  const ids = steps.map(({ id }) => id);
  const gitFolders = rescues.flatMap(({ gitDir }) => gitFolderOf(childOf(gitDir, "HEAD")) ?? []);
  const newFolders = new Set(
    [...new Set(items.map(({ path }) => dirname(path)))].flatMap((folder) =>
      ancestors(folder).filter((above) => !attempt(() => statsAt(above))),
    ),
  );
  const paths = [...new Set([...newFolders, ...items.map(({ path }) => path), ...gitFolders])];
  const label = `Undo of ${ids.length > 1 ? `${ids[0]} to ${ids.at(-1)}` : ids[0]}`;
  const made = await asStep(store, site, { kind: "undo", root, label, paths }, () => carryOut(store, plan)).catch(
    (error: unknown) => {
      throw new Failure(
        `${label} is not complete: ${messageOf(error)}. Nothing is lost: run it again once that is mended.`,
      );
    },
  );
  store.write(() => {
    for (const id of partial ? [] : ids) {
      store.run("update steps set undone_by = null where undone_by = ?", id);
      store.run("update steps set undone_by = ? where id = ?", made ?? id, id);
    }
  });
  return made;
}

export interface UndoResult {
  id: string | null;
  restored: string[];
  removed: string[];
  /** The undo's own step, if it replaced or removed a file. Undoing that brings the file back. */
  saved: string | null;
  changedSince: string[];
  /** Files whose version was never saved, or is no longer kept. */
  missing: string[];
  /** What comes back of git's branches, stash and staged versions. */
  git: string[];
}

export function resultOf(plan: Plan | undefined, made?: number): UndoResult {
  const files =
    plan?.items.filter(({ path, wanted, now }) => !gitFolderOf(path) && (isLeaf(wanted) || isLeaf(now))) ?? [];
  const shown = (paths: readonly { path: string }[]): string[] =>
    paths.map(({ path }) => pathFrom(plan?.root ?? "", path));
  const repositories =
    plan?.items.filter(({ path, wanted, now }) => gitFolderOf(path) === path && isFolder(wanted) && !isFolder(now)) ??
    [];
  return {
    id: plan ? String(plan.steps.at(-1)?.id) : null,
    restored: shown(files.filter(({ wanted }) => isLeaf(wanted))),
    removed: shown(files.filter(({ wanted }) => !isLeaf(wanted))),
    saved: made && plan?.items.some(({ now }) => isLeaf(now)) ? String(made) : null,
    changedSince: shown(plan?.items.filter(({ changedSince }) => changedSince) ?? []),
    missing: shown(plan?.missing.map((path) => ({ path })) ?? []),
    git: [...shown(repositories).map((path) => `the repository ${path}`), ...(plan?.ofGit ?? [])],
  };
}
