import { mkdtempSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { git } from "../../../lib/git/git.ts";
import { childOf, gitFolderOf, isGitObject, statsAt } from "../paths.ts";
import { headMovesIn, refMovesIn, stashChanges } from "../read/git-state.ts";
import { refsAround } from "../read/refs.ts";
import type { Site } from "../site.ts";
import type { Net } from "../store/changes.ts";
import { isKept, writeContent } from "../store/content.ts";
import type { Store } from "../store/database.ts";
import { versionNow, versionThen } from "../store/entries.ts";
import { absent, hashOf, isFolder, isLeaf, type Stored } from "../store/version.ts";

// While git's state is as a step left it, its files are put back as they were. Once history has moved on, that would
// throw newer commits away, so git is asked to bring back only what the step lost.

/** One thing that git is asked to bring back. */
export interface Rescue {
  /** Such as `branch fix`. */
  what: string;
  gitDir: string;
  run(): Promise<unknown>;
}

const stateFile =
  /\/([A-Z_]{4,}|index|sharedindex\.\w+|packed-refs|shallow|(refs|logs|reftable|rebase-merge|rebase-apply|sequencer|rr-cache)(\/.*)?)$/s;

/** For a file of git's own state, the folder with the HEAD that it belongs to. */
function gitDirOf(path: string): string | undefined {
  const top = gitFolderOf(path);
  const match = top && path.slice(top.length).match(stateFile);
  return match ? path.slice(0, -match[0].length) : undefined;
}

const isInObjects = (path: string): boolean =>
  isGitObject(path) ||
  /^\/(modules\/.+\/)?(lfs\/)?objects(\/|$)/s.test(path.slice(gitFolderOf(path)?.length ?? path.length));

const gitIn = (
  gitDir: string,
  { env, signal }: Site,
  args: string[],
  more: { stdin?: string; index?: string } = {},
): Promise<string> =>
  git(args, { cwd: gitDir, env, signal, stdin: more.stdin, gitEnv: { GIT_DIR: gitDir, GIT_INDEX_FILE: more.index } });

/** By path, the lines that a version of an index has for it: one, or one for each side of a conflict. */
async function readIndex(store: Store, site: Site, gitDir: string, version: Stored): Promise<Map<string, string>> {
  const entries = new Map<string, string>();
  const hash = isKept(store, version) ? hashOf(version) : undefined;
  if (!hash) return entries;
  const scratch = mkdtempSync(childOf(store.folder, "draft-"));
  try {
    const index = childOf(scratch, "index");
    writeContent(store, hash, index);
    for (const line of (await gitIn(gitDir, site, ["ls-files", "--stage", "-z"], { index })).split("\0").slice(0, -1)) {
      const path = line.slice(line.indexOf("\t") + 1);
      entries.set(path, `${entries.get(path) ?? ""}${line}\0`);
    }
    return entries;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The entries that a step changed in an index, as they were before it, and whether that version was only staged. */
async function indexChanges(store: Store, site: Site, gitDir: string, nets: Map<string, Net>) {
  const net = nets.get(childOf(gitDir, "index"));
  if (!net || !statsAt(childOf(gitDir, "HEAD"))) return [];
  const [before, after] = [
    await readIndex(store, site, gitDir, net.before),
    await readIndex(store, site, gitDir, net.after),
  ];
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => before.get(path) !== after.get(path),
  );
  if (!changed.length) return [];
  // A version that a recent commit or the stash has was not only staged.
  const names = changed.flatMap((path) =>
    ["HEAD", "ORIG_HEAD", "stash^2"].map((commit) => (path.includes("\n") ? "" : `${commit}:${path}`)),
  );
  const moved = headMovesIn(store, nets, gitDir)[0]?.from;
  if (moved) names.push(...changed.map((path) => (path.includes("\n") ? "" : `${moved}:${path}`)));
  const held = await gitIn(gitDir, site, ["cat-file", "--batch-check"], { stdin: `${names.join("\n")}\n` }).catch(
    () => "",
  );
  const committed = new Set(held.match(/^[\da-f]{40,64}/gm));
  const top = basename(gitDir) === ".git" ? dirname(gitDir) : site.project.root;
  return changed.map((path) => {
    const lines = before.get(path) ?? "";
    const id = lines.match(/^100\d+ (\w+) 0\t/)?.[1];
    const isInWorktree =
      id === hashOf(versionThen(store, childOf(top, path), net.last)) && !nets.has(childOf(top, path));
    return { path, lines, onlyStaged: id !== undefined && !committed.has(id) && !isInWorktree };
  });
}

function indexRescue(site: Site, gitDir: string, changes: { path: string; lines: string }[]): Rescue[] {
  const zeros = "0".repeat(changes.find(({ lines }) => lines)?.lines.split(" ")[1]?.length ?? 40);
  const stdin = changes.map(({ path, lines }) => `0 ${zeros}\t${path}\0${lines}`).join("");
  const what =
    changes.length === 1
      ? `the staged version of ${changes[0]?.path}`
      : `the staged versions of ${changes.length} files`;
  return changes.length
    ? [{ what, gitDir, run: () => gitIn(gitDir, site, ["update-index", "-z", "--index-info"], { stdin }) }]
    : [];
}

/** The branches, tags, stash entries and staged versions that these changes lost, and that are still not back. */
async function rescuesIn(
  store: Store,
  site: Site,
  gitDir: string,
  nets: Map<string, Net>,
  id: number,
): Promise<Rescue[]> {
  const ask = (...args: string[]): Promise<string> =>
    gitIn(gitDir, site, args).then(
      (text) => text.trim(),
      () => "",
    );
  const rescues: Rescue[] = [];
  for (const { ref, before } of refMovesIn(store, nets, gitDir)) {
    if (!before || ref === "refs/stash") continue;
    const now = await ask("rev-parse", "--verify", "--quiet", ref);
    if (
      now &&
      (now === before || (await ask("for-each-ref", "--count=1", `--contains=${before}`, "refs/heads", "refs/tags")))
    )
      continue;
    const name = now ? `${ref}-before-${id}` : ref;
    const what = name.replace("refs/heads/", "branch ").replace("refs/tags/", "tag ");
    rescues.push({
      what,
      gitDir,
      run: () => gitIn(gitDir, site, ["update-ref", "-m", "tenterhook undo", name, before, ""]),
    });
  }
  const { dropped } = stashChanges(refsAround(store, nets, gitDir));
  const stashed = dropped.length ? await ask("rev-list", "--walk-reflogs", "refs/stash") : "";
  for (const { to, message } of dropped.filter((entry) => !stashed.includes(entry.to))) {
    const args = ["update-ref", "--create-reflog", "-m", message || "stash", "refs/stash", to];
    rescues.push({ what: `the stash entry "${message}"`, gitDir, run: () => gitIn(gitDir, site, args) });
  }
  const staged = (await indexChanges(store, site, gitDir, nets)).filter(({ onlyStaged }) => onlyStaged);
  const now = staged.length
    ? await readIndex(store, site, gitDir, versionNow(store, childOf(gitDir, "index")))
    : undefined;
  return [
    ...rescues,
    ...indexRescue(
      site,
      gitDir,
      staged.filter(({ path, lines }) => now?.get(path) !== lines),
    ),
  ];
}

export interface GitPlan {
  /** The changes that are taken back as any file's are. */
  files: Map<string, Net>;
  /** Run once the files are back. */
  rescues: Rescue[];
  /** What the step lost of git's state. Either `files` or `rescues` brings it back. */
  lost: string[];
}

/** By the folder with their HEAD, the changes to git's state. */
type States = Map<string, [string, Net][]>;

/** Parts the changes to git's state from those that are taken back as any file's are. */
function partStates(store: Store, nets: Map<string, Net>): { files: Map<string, Net>; states: States } {
  const isMadeOrRemoved = (folder: string): boolean => {
    const head = nets.get(childOf(folder, "HEAD"));
    return head !== undefined && (head.before === absent || head.after === absent);
  };
  const files = new Map<string, Net>();
  const states: States = new Map();
  for (const [path, net] of nets) {
    const gitDir = isInObjects(path) ? undefined : gitDirOf(path);
    if (gitDir && !isMadeOrRemoved(gitDir)) {
      if (!states.has(gitDir)) states.set(gitDir, []);
      states.get(gitDir)?.push([path, net]);
    } else if (!isInObjects(path)) files.set(path, net);
    // Later commits may need any object, so one is only ever put back, unless the whole repository goes.
    else if (isMadeOrRemoved(gitFolderOf(path) ?? path)) files.set(path, net);
    else if (net.before !== absent && (isGitObject(path) || isFolder(net.before)) && versionNow(store, path) === absent)
      files.set(path, { ...net, after: absent });
  }
  return { files, states };
}

const isIndex = (path: string): boolean => basename(path) === "index";

/** What a remote holds is not changed by an undo, so neither is git's note of it. */
const isRemote = (path: string, { after }: Net): boolean => /\/refs\/remotes\//.test(path) && after !== absent;

/** Whether a branch or a HEAD has moved since these changes. */
function hasHistoryMovedOn(store: Store, nets: Map<string, Net>, states: States): boolean {
  let last = 0;
  for (const net of nets.values()) last = Math.max(last, net.last);
  const isChangedAgain = ([path, net]: [string, Net]): boolean =>
    !isIndex(path) &&
    !isRemote(path, net) &&
    isLeaf(net.after || net.before) &&
    !/_(EDIT)?MSG$|ORIG_HEAD$/.test(path) &&
    versionNow(store, path) !== net.after;
  const hasNewHead = (gitDir: string): boolean =>
    ["HEAD", "logs/HEAD", "packed-refs", "reftable/tables.list"].some(
      (name) => versionNow(store, childOf(gitDir, name)) !== versionThen(store, childOf(gitDir, name), last),
    );
  return [...states].some(([gitDir, changes]) => changes.some(isChangedAgain) || hasNewHead(gitDir));
}

/** Decides how git's part of some changes is taken back. With `keepHistory`, commits that they added stay. */
export async function planGit(
  store: Store,
  site: Site,
  nets: Map<string, Net>,
  id: number,
  keepHistory: boolean,
): Promise<GitPlan> {
  const { files, states } = partStates(store, nets);
  const hasMovedOn = hasHistoryMovedOn(store, nets, states);
  const plan: GitPlan = { files, rescues: [], lost: [] };
  for (const [gitDir, changes] of states) {
    const rescues = await rescuesIn(store, site, gitDir, nets, id);
    plan.lost.push(...rescues.map(({ what }) => what.replace(/^(\w+ .*)-before-\d+$/, "the commits of $1")));
    if (keepHistory || hasMovedOn) {
      plan.rescues.push(...rescues);
      continue;
    }
    for (const [path, net] of changes) {
      const now = versionNow(store, path);
      if (isIndex(path) && now !== net.after)
        plan.rescues.push(
          ...indexRescue(site, gitDir, now === net.before ? [] : await indexChanges(store, site, gitDir, nets)),
        );
      else if (!isRemote(path, net)) files.set(path, { ...net, after: now });
    }
  }
  return plan;
}
