import { chmod, copyFile, mkdir, readFile, rename, rm, symlink } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import type { Dirs } from "../../../lib/dirs.ts";
import { Failure, messageOf } from "../../../lib/errors.ts";
import { statOf } from "../../../lib/fs/files.ts";
import { ancestors } from "../../../lib/git/repo.ts";
import { type Sourced, writeSnapshot } from "./save.ts";
import { byPath, type Entry, entriesOf, folderOf, listSnapshots, type Snapshot } from "./shelf.ts";
import { entryAt, inBatches, survey } from "./survey.ts";

/** What it takes to go back to a snapshot. */
export interface Plan {
  snapshot: Snapshot;
  /** The entries that differ from what is there now. */
  changes: Sourced[];
  /** The paths of newer work that is in their way. */
  displaced: string[];
}

const isLeaf = (entry: Entry | undefined): boolean => entry?.kind === "file" || entry?.kind === "link";

function wantedBy(dirs: Dirs, snapshot: Snapshot): Sourced[] {
  const { id, root, series } = snapshot;
  const later = (series ? listSnapshots(dirs) : []).filter(
    (other) => other.series === series && other.root === root && Number(other.id) > Number(id),
  );
  const wanted = new Map<string, Sourced>();
  for (const source of [...later, snapshot]) {
    for (const [index, entry] of entriesOf(dirs, source).entries()) {
      wanted.set(entry.path, { ...entry, from: join(folderOf(dirs, source.id), String(index)) });
    }
  }
  // What was seen through a link belongs to the link's target, and must not be written there.
  const isHidden = (path: string): boolean => ancestors(dirname(path)).some((above) => isLeaf(wanted.get(above)));
  return [...wanted.values()].filter(({ path }) => !isHidden(path)).sort(byPath);
}

async function isSame(root: string, wanted: Sourced, now: Entry): Promise<boolean> {
  if (wanted.kind === "link") return now.kind === "link" && now.target === wanted.target;
  // A folder may hold files that the snapshot knows nothing of.
  if (wanted.kind === "absent") return now.kind === "absent" || now.kind === "folder";
  if (wanted.kind === "folder") return now.kind === "folder";
  if (now.kind !== "file" || now.size !== wanted.size || now.mode !== wanted.mode) return false;
  return (await readFile(resolve(root, now.path))).equals(await readFile(wanted.from ?? ""));
}

export async function planRestore(dirs: Dirs, snapshot: Snapshot): Promise<Plan> {
  const { root } = snapshot;
  const obstacles = new Map<string, Promise<string | undefined>>();
  /** A file or a link where one of the path's folders was. Writing through such a link would land somewhere else. */
  const obstacleAbove = (path: string): Promise<string | undefined> | undefined => {
    const parent = dirname(path);
    if (parent === "." || parent === path || parent.split(sep)[0] === "..") return undefined;
    const look = async (): Promise<string | undefined> =>
      (await obstacleAbove(parent)) ?? (isLeaf(await entryAt(root, parent)) ? parent : undefined);
    if (!obstacles.has(parent)) obstacles.set(parent, look());
    return obstacles.get(parent);
  };

  const displaced = new Set<string>();
  const changes = await inBatches(wantedBy(dirs, snapshot), async (wanted) => {
    const { path } = wanted;
    if (wanted.kind === "file" && statOf(wanted.from ?? "")?.size !== wanted.size) {
      throw new Failure(`Snapshot ${snapshot.id} is damaged: its copy of ${path} is missing or cut off.`);
    }
    const obstacle = await obstacleAbove(path);
    const now: Entry = obstacle ? { path, kind: "absent" } : await entryAt(root, path);
    if (await isSame(root, wanted, now)) return [];
    if (obstacle || now.kind !== "absent") displaced.add(obstacle ?? path);
    return [wanted];
  });
  return { snapshot, changes: changes.flat(), displaced: [...displaced] };
}

async function put(root: string, entry: Sourced): Promise<void> {
  const file = resolve(root, entry.path);
  if (entry.kind === "absent") return;
  await mkdir(entry.kind === "folder" ? file : dirname(file), { recursive: true });
  if (entry.kind === "link") await symlink(entry.target, file);
  if (entry.kind !== "file") return;
  const draft = join(dirname(file), `.tenterhook-undo-${Math.random().toString(36).slice(2)}`);
  try {
    await copyFile(entry.from ?? "", draft);
    await chmod(draft, entry.mode);
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Carries out a plan. Resolves to the snapshot of the newer work that it replaced, if there was any. */
export async function restore(dirs: Dirs, { snapshot, changes, displaced }: Plan): Promise<Snapshot | undefined> {
  const { id, root } = snapshot;
  const save = async (): Promise<Snapshot> =>
    writeSnapshot(dirs, { root, label: `What undo ${id} replaced` }, await survey(root, displaced));
  const newer = displaced.length
    ? await save().catch((error: unknown) => {
        throw new Failure(
          `Nothing was restored: newer work at ${displaced[0]} is in the way and could not be saved (${messageOf(error)}). Move it aside.`,
        );
      })
    : undefined;
  try {
    await inBatches(displaced, (path) => rm(resolve(root, path), { recursive: true, force: true }));
    await inBatches(changes, (entry) => put(root, entry));
    // Last, and the deepest first: a folder may be read-only.
    for (const entry of changes.toReversed()) {
      if (entry.kind === "folder") await chmod(resolve(root, entry.path), entry.mode);
    }
  } catch (error) {
    const kept = newer ? ` The newer work is in snapshot ${newer.id}.` : "";
    throw new Failure(`Snapshot ${id} was not fully restored: ${messageOf(error)}.${kept}`);
  }
  return newer;
}

/** The plan for the newest of these snapshots that would change anything. A call that was refused left one that would not. */
export async function planNewest(dirs: Dirs, snapshots: readonly Snapshot[]): Promise<Plan | undefined> {
  for (const snapshot of snapshots) {
    const plan = await planRestore(dirs, snapshot);
    if (plan.changes.length) return plan;
  }
  return undefined;
}
