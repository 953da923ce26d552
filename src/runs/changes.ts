import { posix } from "node:path";
import { findProject } from "../config/project.ts";
import type { Finding } from "../features/gates/table.ts";
import {
  changesBy,
  counts,
  diffstat,
  type FileChange,
  refMovesBy,
  unifiedDiff,
  worktreesOf,
} from "../features/timeline/api.ts";
import type { Dirs, Env } from "../lib/dirs.ts";
import { statOf } from "../lib/fs/files.ts";
import { git } from "../lib/git/git.ts";
import { branchOf } from "../lib/git/repo.ts";
import { secretKind } from "../lib/secrets/paths.ts";
import { redact } from "../lib/secrets/redact.ts";
import type { FileStat } from "../lib/text/diffstat.ts";
import { oneLine } from "../lib/text/text.ts";
import type { Workspace } from "../sdk/feature.ts";
import type { RunRecord } from "./record.ts";
import type { Patch, RunFacts } from "./table.ts";

/** A file that a run changed, as it left it. The content stays with the timeline, or with git. */
export interface RunChange extends Pick<FileChange, "path" | "before" | "after"> {
  /** For a change that is only on a branch which no worktree has checked out. */
  committed?: { repository: string; from: string; to: string; stat: FileStat; deleted: boolean };
}

const diffFlags = ["diff", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-color"];

async function committedBetween(from: string, to: string, { project, env }: Workspace): Promise<RunChange[]> {
  const list = async (...flags: string[]): Promise<string[]> =>
    (await git([...diffFlags, "-z", ...flags, from, to], { cwd: project.root, env })).split("\0").filter(Boolean);
  const deleted = new Set(await list("--name-only", "--diff-filter=D"));
  return (await list("--numstat")).map((line) => {
    const [, added, removed, path = ""] = line.match(/^(\S+)\t(\S+)\t(.*)$/s) ?? [];
    const stat = { path, added: Number(added) || 0, removed: Number(removed) || 0, binary: added === "-" };
    return { path, committed: { repository: project.key, from, to, stat, deleted: deleted.has(path) } };
  });
}

/** Oldest first. What the branch had before, or the checkout at the run's start, is not the run's. */
async function commitsOn(tip: string, earlier: (string | undefined)[], record: RunRecord, { project, env }: Workspace) {
  const range = [tip, ...earlier.flatMap((commit) => (commit ? `^${commit}` : []))];
  const since = `--since=@${Math.floor(record.startedAt / 1000)}`;
  const flags = ["log", "-z", "--first-parent", "--max-count=200", since, "--format=%H %P%x09%s"];
  const lines = (await git([...flags, ...range, "--"], { cwd: project.root, env })).split("\0").filter(Boolean);
  return lines.reverse().map((line) => {
    const [, id = "", parent, subject = ""] = line.match(/^(\w+) (\w*)[^\t]*\t(.*)$/s) ?? [];
    return { id, parent, subject };
  });
}

export interface RunWork {
  changes: RunChange[];
  commits: RunFacts["commits"];
  /** Whether it changed any file at all, ignored ones included. */
  touched: boolean;
}

/** What the run's session changed, by the timeline: in each worktree, and on each branch that it committed to. */
export async function workOf(record: RunRecord, workspace: Workspace): Promise<RunWork> {
  const who = { host: "claude", session: record.session };
  const { root } = workspace.project;
  const work: RunWork = { changes: [], commits: [], touched: false };
  const checkedOut = new Set<string | undefined>();
  for (const top of new Set([root, ...(await worktreesOf(workspace, who)).filter(statOf)])) {
    const project = findProject(top);
    checkedOut.add(project.repo && branchOf(project.repo));
    const own = await changesBy({ ...workspace, project }, who);
    const prefix = posix.relative(root, top);
    work.touched ||= own.length > 0;
    for (const { path, before, after } of own.filter(counts))
      work.changes.push({ path: posix.join(prefix, path), before, after });
  }
  for (const { ref, before, after, committed } of await refMovesBy(workspace, who)) {
    const branch = ref.match(/^refs\/heads\/(.+)/)?.[1];
    if (!branch || !after || !committed) continue;
    const listed = work.commits.map(({ id }) => id);
    const commits = await commitsOn(after, [before, record.head, ...listed], record, workspace);
    for (const { id, subject } of commits)
      work.commits.push({ id, branch, subject: await redact(subject, 200, oneLine) });
    const parent = commits[0]?.parent;
    if (!parent || checkedOut.has(branch)) continue;
    const known = new Set(work.changes.map(({ path }) => path));
    for (const change of await committedBetween(parent, after, workspace))
      if (!known.has(change.path)) work.changes.push(change);
  }
  return work;
}

const settings =
  /(^|\/)(\.(github|circleci|husky|tenterhook|claude)\/|\.gitlab-ci\.yml$|Dockerfile|Makefile$|package\.json$|pyproject\.toml$|go\.mod$|Cargo\.toml$)/;
const tests = /(^|\/)(tests?|specs?|__tests__|__snapshots__)\/|[._-](test|spec)\.\w+$|(^|\/)test_[^/]+$/;
const generated = /(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum)$|\.(lock|min\.js|map)$/;

/** A file's place in a review, and why it is early if it is. */
function rankOf({ path, before, after, committed }: RunChange, findings: readonly Finding[]): [number, string?] {
  if (findings.some((finding) => finding.path === path)) return [0, "needs review"];
  if (secretKind(path)) return [1, "holds secrets"];
  if (committed ? committed.deleted : !after) return [2, "deleted"];
  if (tests.test(path) && (committed ? committed.stat.removed : before)) return [3, "changes a test"];
  if (settings.test(path)) return [4, "changes the set-up"];
  return [generated.test(path) ? 6 : 5];
}

/** What needs review comes first, and what a program wrote comes last. */
export const inReviewOrder = (changes: readonly RunChange[], findings: readonly Finding[]): RunChange[] =>
  changes
    .map((change) => ({ change, rank: rankOf(change, findings)[0] }))
    .sort((a, b) => a.rank - b.rank || (a.change.path < b.change.path ? -1 : 1))
    .map(({ change }) => change);

export async function statsOf(
  dirs: Dirs,
  changes: readonly RunChange[],
  findings: readonly Finding[],
): Promise<RunFacts["diffstat"]> {
  const stats: RunFacts["diffstat"] = [];
  for (const change of changes) {
    const [stat] = change.committed ? [change.committed.stat] : await diffstat(dirs, [change]);
    if (stat) stats.push({ ...stat, review: rankOf(change, findings)[1] });
  }
  return stats;
}

/** In git's format, with its content as it is. Undefined for a file that holds secrets. */
export async function rawPatchOf(dirs: Dirs, env: Env, change: RunChange): Promise<string | undefined> {
  const { path, committed } = change;
  if (secretKind(path)) return undefined;
  if (!committed) return unifiedDiff(dirs, [change]);
  const { repository, from, to } = committed;
  return git([...diffFlags, "--src-prefix=a/", "--dst-prefix=b/", from, to, "--", `:(literal)${path}`], {
    cwd: repository,
    env,
  });
}

const longestPatch = 100_000;

/** Masked, for a page or a hub, and in all at most about `limit` characters. */
export async function patchesOf(dirs: Dirs, env: Env, changes: readonly RunChange[], limit: number): Promise<Patch[]> {
  const patches: Patch[] = [];
  let room = limit;
  for (const change of changes.slice(0, 200)) {
    const raw = room > 0 ? await rawPatchOf(dirs, env, change).catch(() => "Its commits are no longer there.") : null;
    const fits = typeof raw === "string" && raw.length <= Math.min(room, longestPatch);
    const instead =
      raw === undefined
        ? "It holds secrets, so it is not shown."
        : "Too long to show here. `tenterhook diff` shows it.";
    const patch = fits ? (await redact(raw, 2 * longestPatch)).replaceAll("\0", "") : instead;
    room -= patch.length;
    patches.push({ path: change.path, patch });
  }
  return patches;
}
