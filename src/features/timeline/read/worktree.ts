import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { attempt, Failure } from "../../../lib/errors.ts";
import { readText } from "../../../lib/fs/files.ts";
import { realPath } from "../../../lib/fs/real-path.ts";
import { resolvePath, within } from "../../../lib/paths.ts";
import { eachInSlices } from "../../../lib/slices.ts";
import { counts, type FileChange } from "../change.ts";
import { childOf, inSubtree, namesIn, onDisk, pathFrom, statsAt, subtree } from "../paths.ts";
import { sync } from "../scan/sync.ts";
import { isFollowed, isOn, type Moment, type Site } from "../site.ts";
import { changesUnder, changesWhere, netOf } from "../store/changes.ts";
import { isKept, readContent, writeContent } from "../store/content.ts";
import { momentOf, openStore, type Store } from "../store/database.ts";
import { entriesUnder, versionThen } from "../store/entries.ts";
import { absent, decode, encode, isFolder, isLeaf, type Stored, type Version } from "../store/version.ts";
import { ignoredAmong } from "./ignored.ts";

/** The store, once it knows all that has changed in the site's worktree. */
export async function upToDate(site: Site, { scan = false, large = true } = {}): Promise<Store> {
  if (!isFollowed(site))
    throw new Failure(
      isOn(site)
        ? `The timeline does not follow ${site.project.root}: it is a home or system folder.`
        : "The timeline is switched off.",
    );
  const store = openStore(site.dirs);
  await sync(store, site, { scan, large: large ? "all" : undefined });
  site.signal?.throwIfAborted();
  return store;
}

/** The linked worktrees that lie, or once lay, inside this one. They are other agents' work. */
export function nestedWorktrees(store: Store, { project: { root, repo } }: Pick<Site, "project">): string[] {
  const list = childOf(repo?.commonDir ?? root, "worktrees");
  const present = ((repo && attempt(() => namesIn(list))) ?? []).flatMap((name) => {
    const pointer = attempt(() => readText(`${list}/${name}/gitdir`))?.trim();
    return pointer ? realPath(dirname(resolvePath(`${list}/${name}`, pointer))) : [];
  });
  const pointers = store.rows<{ path: string; version: Stored }>(
    `select path, max(before, after) as version from changes indexed by changes_of_rules
     cross join folders on folders.id = folder where name = '.git' and ${inSubtree}`,
    ...subtree(root),
  );
  const earlier = pointers.filter(({ version }) => /\/worktrees\/[^/]+\s*$/.test(String(readContent(store, version))));
  return [...new Set([...present, ...earlier.map(({ path }) => path)])].filter(
    (top) => top !== root && within(root, top),
  );
}

/** Tests whether a path is one of the worktree's own, and not a version control system's. */
export function ownPathTest(store: Store, site: Site): (path: string) => boolean {
  const { root } = site.project;
  const nested = nestedWorktrees(store, site);
  return (path) =>
    path !== root &&
    within(root, path) &&
    !/(^|\/)\.(git|hg|svn|jj)(\/|$)/.test(pathFrom(root, path)) &&
    !nested.some((top) => within(top, path));
}

const leafOf = (stored: Stored): Stored => (isLeaf(stored) ? stored : absent);

/** Files and links only, by path. */
export async function asFileChanges<T extends { before: Stored; after: Stored }>(
  site: Site,
  nets: Iterable<[string, T]>,
): Promise<(FileChange & { net: T })[]> {
  const { root } = site.project;
  const files = [...nets]
    .filter(([, { before, after }]) => leafOf(before) !== leafOf(after))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const ignored = await ignoredAmong(
    site,
    root,
    files.map(([path]) => path),
  );
  return files.map(([path, net]) => ({
    path: pathFrom(root, path),
    before: decode(leafOf(net.before)),
    after: decode(leafOf(net.after)),
    ignored: ignored.has(path),
    net,
  }));
}

export const withoutNet = ({ net: _, ...change }: FileChange & { net: unknown }): FileChange => change;

async function between(store: Store, site: Site, from: Moment, to: Moment): Promise<FileChange[]> {
  const isOwn = ownPathTest(store, site);
  const nets = [...netOf(changesUnder(store, site.project.root, from, to))].filter(([path]) => isOwn(path));
  return (await asFileChanges(site, nets)).map(withoutNet);
}

export const now = async (site: Site, { scan = false } = {}): Promise<Moment> =>
  momentOf(await upToDate(site, { scan, large: false }));

export async function changedBetween(site: Site, from: Moment, to?: Moment): Promise<FileChange[]> {
  const store = await upToDate(site);
  return between(store, site, from, to ?? momentOf(store));
}

export async function versionAt(site: Site, path: string, moment: Moment): Promise<Version | undefined> {
  return decode(versionThen(await upToDate(site), resolvePath(site.project.root, path), moment));
}

export async function skippedFolders(site: Site): Promise<string[]> {
  const store = await upToDate(site, { large: false });
  const isOwn = ownPathTest(store, site);
  const rows = store.rows<{ path: string; name: string }>(
    `select path, name from folders cross join entries on folders.id = folder where ${inSubtree} and version = 'x rebuildable'`,
    ...subtree(site.project.root),
  );
  return rows
    .map(({ path, name }) => childOf(path, name))
    .filter(isOwn)
    .map((path) => pathFrom(site.project.root, path));
}

const batchSize = 10_000;

/** The worktree's entries as they were at a moment, a batch at a time, whatever is recorded meanwhile. */
async function eachBatchAt(
  store: Store,
  site: Site,
  moment: Moment,
  take: (batch: [string, Stored][]) => Promise<void>,
): Promise<void> {
  const { root } = site.project;
  const isOwn = ownPathTest(store, site);
  // What each path that has changed since held at the moment, and the paths that were taken before they changed.
  const then = new Map<string, Stored>();
  const folders = new Set<string>();
  let seen = moment;
  const catchUp = (): void => {
    const latest = momentOf(store);
    for (const { path, before } of changesUnder(store, root, seen, latest))
      if (!then.has(path) && !folders.has(dirname(path))) then.set(path, before);
    seen = latest;
  };
  let batch: [string, Stored][] = [];
  catchUp();
  for (const [folder, entries] of entriesUnder(store, root)) {
    if (momentOf(store) !== seen) catchUp();
    folders.add(folder);
    for (const entry of entries) if (!then.has(entry[0]) && isOwn(entry[0])) batch.push(entry);
    if (batch.length < batchSize) continue;
    await take(batch);
    batch = [];
  }
  catchUp();
  await take([...batch, ...[...then].filter(([path, version]) => version !== absent && isOwn(path))]);
}

/** One file's part in a worktree's id. Parts are combined by exclusive or, so a change needs only its own two. */
function termOf(path: string, version: Version | undefined): bigint {
  if (version?.kind !== "file" && version?.kind !== "link") return 0n;
  const content =
    version.kind === "link" ? `link ${version.target}` : `${version.mode & 0o100} ${version.hash ?? version.stamp}`;
  return BigInt(`0x${createHash("sha1").update(`${path}\0${content}`).digest("hex")}`);
}

export async function contentId(site: Site, { scan = false } = {}): Promise<{ id: string; moment: Moment }> {
  const store = await upToDate(site, { scan });
  const { root } = site.project;
  const moment = momentOf(store);
  const last = store.row<{ digest: string | null; since: Moment }>(
    "select digest, digest_moment as since from roots where path = ?",
    root,
  );
  if (last?.digest && last.since === moment) return { id: last.digest, moment };
  const rulesChanged = (since: Moment): boolean =>
    [...changesWhere(store, since, "(name = '.gitignore' or name = 'exclude' or name = '.git')")].some(({ path }) =>
      within(root, path),
    );
  let sum = 0n;
  if (last?.digest && !rulesChanged(last.since)) {
    sum = BigInt(`0x${last.digest}`);
    for (const change of (await between(store, site, last.since, moment)).filter(counts))
      sum ^= termOf(change.path, change.before) ^ termOf(change.path, change.after);
  } else {
    await eachBatchAt(store, site, moment, async (batch) => {
      const files = await asFileChanges(
        site,
        batch.map(([path, after]) => [path, { before: absent, after }]),
      );
      await eachInSlices(files.filter(counts), ({ path, after }) => {
        sum ^= termOf(path, after);
      });
    });
  }
  const id = sum.toString(16).padStart(40, "0");
  store.run("update roots set digest = ?, digest_moment = ? where path = ?", id, moment, root);
  return { id, moment };
}

export interface TreeOptions {
  at?: Moment;
  /** By path from the top, versions to write in place of those of that moment. */
  replace?: ReadonlyMap<string, Version | undefined>;
  /** False leaves out what git ignores, but for env files. */
  ignored?: boolean;
}

export async function writeTree(
  site: Site,
  folder: string,
  { at, replace, ignored = true }: TreeOptions = {},
): Promise<{ missing: string[] }> {
  const store = await upToDate(site);
  const { root } = site.project;
  const missing: string[] = [];
  const links: [string, string][] = [];
  const put = (path: string, stored: Stored): void => {
    const [file, version] = [childOf(folder, path), decode(stored)];
    if (!version || version.kind === "skipped") return;
    // A replacement has taken the place of this entry, or of one of its folders.
    if (!attempt(() => mkdirSync(onDisk(isFolder(stored) ? file : dirname(file)), { recursive: true }) ?? true)) return;
    if (version.kind === "link") links.push([version.target, file]);
    if (version.kind !== "file" || statsAt(file)) return;
    if (!version.hash || !isKept(store, stored)) return void missing.push(path);
    writeContent(store, version.hash, onDisk(file));
    chmodSync(onDisk(file), version.mode);
  };
  for (const [path, version] of replace ?? []) put(path, encode(version));
  await eachBatchAt(store, site, at ?? momentOf(store), async (batch) => {
    const left = ignored
      ? undefined
      : await ignoredAmong(
          site,
          root,
          batch.map(([path]) => path),
        );
    await eachInSlices(batch, ([file, version]) => {
      site.signal?.throwIfAborted();
      const path = pathFrom(root, file);
      if (!replace?.has(path) && counts({ path, ignored: left?.has(file) ?? false })) put(path, version);
    });
  });
  // Links come last, so that nothing is written through one.
  for (const [target, file] of links)
    if (realPath(dirname(file)) === resolvePath(realPath(folder), pathFrom(folder, dirname(file))))
      attempt(() => symlinkSync(target, onDisk(file)));
  return { missing };
}
