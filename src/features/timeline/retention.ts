import { rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { listFolder, statOf } from "../../lib/fs/files.ts";
import { within } from "../../lib/paths.ts";
import { limits as usualLimits } from "./limits.ts";
import { childOf, gitFolderOf, inSubtree, isGitObject, subtree } from "./paths.ts";
import { lookedAt, openCalls } from "./steps/open-calls.ts";
import { changesWhere } from "./store/changes.ts";
import { objectFile, objectsDir } from "./store/content.ts";
import { addToCounter, counter, dayOfUse, momentOf, type Store, setCounter } from "./store/database.ts";
import { absent, hashOf, type Stored } from "./store/version.ts";

type Limits = Pick<typeof usualLimits, "history" | "present" | "changes" | "days">;

const dayMs = 86_400_000;

/** A version with this many newer ones is churn, unless it is the first that is known of its file. */
const churnVersions = 3;

/** The order in which versions go. */
const worth = { churn: 0, replaced: 1, lastCopy: 2 } as const;

/** Content that no file has any longer. */
interface Old {
  hash: string;
  bytes: number;
  root: string;
  at: number;
  worth: number;
}

function deleteSteps(store: Store, ids: readonly number[]): void {
  for (const id of ids) {
    store.write(() => {
      store.run("delete from changes where step = ?", id);
      store.run("delete from snapshot_entries where step = ?", id);
      store.run("delete from steps where id = ?", id);
      store.run("update calls set step = null where step = ?", id);
      // An id is brought up to date from the changes since it was worked out.
      store.run("update roots set digest = null");
    });
  }
}

function expireSteps(store: Store, { days, changes }: Limits): void {
  const lastDay = dayOfUse(store) - days;
  const old = store.rows<{ id: number }>(
    "select id from steps where day < ? and at < ?",
    lastDay,
    Date.now() - days * dayMs,
  );
  deleteSteps(
    store,
    old.map(({ id }) => id),
  );
  store.run("delete from visits where day < ?", lastDay);
  store.run("delete from calls where at < ?", Date.now() - days * dayMs);
  const counts = new Map<string, number>();
  const steps = store.rows<{ id: number; root: string; count: number }>(
    "select id, root, (select count(*) from changes where step = steps.id) as count from steps order by kind = 'gap', id desc",
  );
  const excess = steps.filter(({ root, count }) => {
    const before = counts.get(root) ?? 0;
    counts.set(root, before + count);
    return before > changes;
  });
  deleteSteps(
    store,
    excess.map(({ id }) => id),
  );
}

/** Forgets the present files of worktrees that nobody uses, and of what calls named outside any. Their history stays. */
function expireRoots(store: Store, { days, present }: Limits): void {
  const today = dayOfUse(store);
  let bytes = 0;
  const unused = store
    .rows<{ path: string; day: number }>("select path, day from roots order by day desc")
    .filter(({ path, day }) => {
      const sql = `select total(size) from folders cross join entries on folders.id = folder where ${inSubtree} and version glob 'f*'`;
      bytes += store.value<number>(sql, ...subtree(path)) ?? 0;
      return day < today - days || (day < today - 1 && bytes > present);
    });
  store.write(() => {
    for (const { path } of unused) store.run("delete from roots where path = ? and day < ?", path, today - 1);
    const roots = store.rows<{ path: string }>("select path from roots").map(({ path }) => path);
    const isInUse = openCalls(store).some(({ reach }) => lookedAt(reach).length || reach.globs.length);
    const folders = isInUse ? [] : store.rows<{ id: number; path: string }>("select id, path from folders");
    for (const { id, path } of folders.filter((folder) => !roots.some((root) => within(root, folder.path)))) {
      const kept = roots.filter((root) => dirname(root) === path).map((root) => basename(root));
      store.run(
        "delete from entries where folder = ? and name not in (select value from json_each(?))",
        id,
        JSON.stringify(kept),
      );
      store.run("update folders set state = 0 where id = ?", id);
    }
    store.run(
      `delete from folders where state = 0 and not exists (select 1 from entries where folder = id)
       and not exists (select 1 from changes where folder = id)`,
    );
  });
}

/** By hash, the content that only history refers to. */
function oldVersions(store: Store, sizes: Map<string, number>): Map<string, Old> {
  const steps = new Map(
    store
      .rows<{ id: number; root: string; at: number }>("select id, root, at from steps")
      .map((step) => [step.id, step]),
  );
  const olds = new Map<string, Old>();
  const note = (version: Stored, step: number, value: number): void => {
    const hash = hashOf(version) ?? "";
    const bytes = sizes.get(hash);
    const { root = "", at = 0 } = steps.get(step) ?? {};
    if (bytes !== undefined && value >= (olds.get(hash)?.worth ?? 0))
      olds.set(hash, { hash, bytes, root, at, worth: value });
  };
  const histories = new Map<string, { before: Stored; after: Stored; step: number }[]>();
  for (const { path, before, after, step } of changesWhere(store, 0, "true")) {
    if (!histories.has(path)) histories.set(path, []);
    histories.get(path)?.push({ before, after, step });
  }
  for (const [path, history] of histories) {
    const versions = history.filter(({ before }) => before !== absent);
    const isGone = history.at(-1)?.after === absent;
    // Git packs its objects anew all the time, and then the old files hold nothing that is lost.
    const isRepacked = isGitObject(path) && !histories.has(childOf(gitFolderOf(path) ?? path, "HEAD"));
    for (const [at, { before, step }] of versions.entries()) {
      const newer = versions.length - 1 - at + (isGone ? 0 : 1);
      const isFirst = at === 0 && history[0]?.before !== absent;
      note(
        before,
        step,
        isGone && !newer && !isRepacked
          ? worth.lastCopy
          : newer >= churnVersions && !isFirst
            ? worth.churn
            : worth.replaced,
      );
    }
    for (const { after, step } of history) if (!olds.has(hashOf(after) ?? "")) note(after, step, worth.churn);
  }
  const sql = "select step, version, series from snapshot_entries join steps on steps.id = step";
  for (const { step, version, series } of store.rows<{ step: number; version: Stored; series: string | null }>(sql))
    note(version, step, series ? worth.replaced : worth.lastCopy);
  return olds;
}

/**
 * Picks what goes so that the rest fits: churn first and last copies last; among equals, from the worktree that takes
 * the most space; and there, what is largest and oldest. A last copy of the past day may overdraw the limit once over.
 */
function overBudget(olds: readonly Old[], budget: number): Old[] {
  const taken = new Map<string, number>();
  for (const { root, bytes } of olds) taken.set(root, (taken.get(root) ?? 0) + bytes);
  let total = [...taken.values()].reduce((sum, bytes) => sum + bytes, 0);
  const now = Date.now();
  const burden = ({ bytes, at }: Old): number => bytes * Math.max(60_000, now - at);
  const isSpared = (old: Old): boolean => old.worth === worth.lastCopy && now - old.at < dayMs;
  const evicted: Old[] = [];
  const rounds = [
    ...Object.values(worth).map((value) => ({
      limit: budget,
      fits: (old: Old) => old.worth === value && !isSpared(old),
    })),
    { limit: 2 * budget, fits: isSpared },
  ];
  for (const { limit, fits } of rounds) {
    const queues = new Map<string, Old[]>([...taken.keys()].map((root) => [root, []]));
    for (const old of olds.filter(fits).sort((a, b) => burden(a) - burden(b))) queues.get(old.root)?.push(old);
    while (total > limit) {
      const [root, queue] =
        [...queues]
          .filter(([, rest]) => rest.length)
          .sort(([a], [b]) => (taken.get(b) ?? 0) - (taken.get(a) ?? 0))[0] ?? [];
      const old = queue?.pop();
      // A worktree that is within its share loses nothing but churn for another's sake.
      if (root === undefined || !old || (old.worth !== worth.churn && (taken.get(root) ?? 0) <= budget / taken.size))
        break;
      evicted.push(old);
      total -= old.bytes;
      taken.set(root, (taken.get(root) ?? 0) - old.bytes);
    }
  }
  return evicted;
}

/** Deletes content that is not needed or does not fit. Gives false, and deletes none, if the index changed meanwhile. */
function sweep(store: Store, { history }: Limits): boolean {
  const [moment, unlogged] = [momentOf(store), counter(store, "unlogged")];
  const spare = store.rows<{ hash: string; bytes: number }>(
    "select hash, bytes from content where hash not in (select substr(version, -40) from entries where version glob 'f*')",
  );
  const olds = oldVersions(store, new Map(spare.map(({ hash, bytes }) => [hash, bytes])));
  const doomed = new Set(
    [...spare.filter(({ hash }) => !olds.has(hash)), ...overBudget([...olds.values()], history)].map(
      ({ hash }) => hash,
    ),
  );
  return store.write(() => {
    if (counter(store, "unlogged") !== unlogged) return false;
    for (const { before, after } of changesWhere(store, moment, "true"))
      for (const version of [before, after]) doomed.delete(hashOf(version) ?? "");
    for (const hash of doomed) {
      store.run("delete from content where hash = ?", hash);
      rmSync(objectFile(store, hash), { force: true });
    }
    addToCounter(store, "prunes", 1);
    return true;
  });
}

/** Removes what a killed process left half done. */
function removeLitter(store: Store): void {
  for (const folder of [store.folder, objectsDir(store)]) {
    for (const name of listFolder(folder)) {
      const isLitter =
        folder === store.folder
          ? name.startsWith("draft-")
          : !store.value("select 1 from content where hash = ?", name);
      const path = childOf(folder, name);
      if (isLitter && Date.now() - (statOf(path)?.ctimeMs ?? 0) > 3_600_000)
        rmSync(path, { recursive: true, force: true });
    }
  }
}

/** Brings the timeline within its limits. It reads all of the index, so the daemon has a process of its own do it. */
export function prune(store: Store, limits: Limits = usualLimits): void {
  setCounter(store, "added", 0);
  setCounter(store, "pruned day", dayOfUse(store));
  expireSteps(store, limits);
  expireRoots(store, limits);
  // Only if the index keeps changing do other processes have to wait.
  if (!sweep(store, limits) && !sweep(store, limits)) store.write(() => sweep(store, limits));
  removeLitter(store);
  store.exec("pragma incremental_vacuum");
}
