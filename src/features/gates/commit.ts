import { join } from "node:path";
import { attempt, messageOf } from "../../lib/errors.ts";
import { readText, statOf } from "../../lib/fs/files.ts";
import { git, userGit } from "../../lib/git/git.ts";
import { branchOf } from "../../lib/git/repo.ts";
import { logFailure } from "../../lib/log.ts";
import { joinPath } from "../../lib/paths.ts";
import { findSecrets } from "../../lib/secrets/mask.ts";
import { secretKind } from "../../lib/secrets/paths.ts";
import { clip, namesOutOf, oneLine, plural, visible } from "../../lib/text/text.ts";
import { type OwnChange, ownWork } from "../timeline/api.ts";
import type { Change } from "./changes/change.ts";
import { markNow } from "./changes/content.ts";
import { changesOf, ownChanges, type Work } from "./changes/ledger.ts";
import { changesSinceCommit, commitOf } from "./changes/since-commit.ts";
import { gitIn, stateFor, whoOf } from "./gates.ts";

const inProgressMarkers = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

const nameFiles = (paths: string[]): string =>
  paths.length > 2 ? namesOutOf(paths.slice(0, 2), paths.length, "file") : paths.join(" and ");

async function holdsSecret(file: string): Promise<boolean> {
  const size = statOf(file)?.size;
  if (size === undefined) return false;
  if (secretKind(file)) return true;
  return size < 2 ** 18 && (await findSecrets(attempt(() => readText(file)) ?? "")).length > 0;
}

const lockfile = /(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum)$|\.lockb?$/;

/** Nobody edits a lockfile by hand. With nobody there, what rewrites a file of the agent's in mid-call is a formatter. */
const mayBePersons = ({ path, inDoubt }: OwnChange, attended: boolean): boolean =>
  !lockfile.test(path) && (attended ? inDoubt !== "none" : inDoubt === "all");

/** Those of the uncommitted changes that are the agent's alone. In a worktree that it made, all are. */
async function ownAlone({ actor, ledger }: Work, uncommitted: Change[]): Promise<Set<string>> {
  const paths = uncommitted.map(({ path }) => path);
  if (ledger.commit !== undefined) return new Set(paths);
  const absolute = (path: string): string => joinPath(actor.project.root, path);
  const own = await ownWork(actor, whoOf(actor), paths.map(absolute));
  const committed = new Map(uncommitted.map(({ path, before }) => [path, before?.id]));
  const fromHead = (await ownChanges(actor))
    .filter(({ path, before }) => (before?.kind === "file" ? before.hash : undefined) === committed.get(path))
    .filter((change) => !change.shared && !mayBePersons(change, actor.session.attended));
  return new Set([...paths.filter((path) => own.has(absolute(path))), ...fromHead.map(({ path }) => path)]);
}

async function whyNotCommit({ actor, ledger }: Work, files: string[], alone: Set<string>): Promise<string | undefined> {
  const { repo, root } = actor.project;
  if (!repo || !branchOf(repo)) return "no branch is checked out";
  if (inProgressMarkers.some((name) => statOf(join(repo.gitDir, name)))) return "a merge or a rebase is under way";
  if (ledger.assumed) return "it is not known which changes were there before this session";
  const shared = files.filter((path) => !alone.has(path));
  if (shared.length) return `${nameFiles(shared)} may hold uncommitted changes that are not the agent's`;
  for (const path of files) if (await holdsSecret(join(root, path))) return `${path} seems to hold a secret`;
  return (await markNow(actor))?.key === ledger.read?.key ? undefined : "files have changed since they were checked";
}

/** Commits the session's own files as the person would, their hooks and signing included. Returns what to tell them. */
export async function commitWork(work: Work, verified: boolean): Promise<string[]> {
  const { actor, ledger } = work;
  const { project, env, signal, config } = actor;
  const state = stateFor(actor);
  const version = `${ledger.revision} ${verified}`;
  if (actor.branch || !ledger.revision || (await state.get(`committed ${project.root}`)) === version) return [];
  await state.set(`committed ${project.root}`, version);
  const notCommitted = (why: string): string[] => [
    visible(`Tenterhook: the gates pass, but nothing was committed: ${why}.`),
  ];
  if (!project.repo) return notCommitted("this folder is not in a git repository");
  const pathsSince = async (moment?: number): Promise<Set<string>> =>
    new Set((await changesOf(work, moment)).map(({ path }) => path));
  const [own, recent] = [await pathsSince(), await pathsSince(ledger.base?.moment)];
  const uncommitted = (await changesSinceCommit(actor, await commitOf(actor, "HEAD"))).filter(({ path }) =>
    own.has(path),
  );
  const alone = await ownAlone(work, uncommitted);
  // A file that the person has taken over since an earlier prompt is theirs.
  const files = uncommitted
    .map(({ path }) => path)
    .filter((path) => recent.has(path) || alone.has(path))
    .sort();
  if (!files.length) return [];
  const why = verified ? await whyNotCommit(work, files, alone) : "the checks were weakened";
  if (why) return notCommitted(why);

  const onPaths = (args: string[], paths: string[]) =>
    userGit([...args, "--pathspec-from-file=-", "--pathspec-file-nul"], {
      cwd: project.root,
      env,
      signal,
      timeoutMs: 120_000,
      stdin: paths.map((path) => `:(literal)${path}`).join("\0"),
    });
  const subject =
    typeof config.done?.commit === "string" ? config.done.commit : clip(oneLine(`Update ${nameFiles(files)}`), 72);
  // `--only` leaves what the person has staged where it is, and needs new files to be known.
  const untracked = new Set(
    (await git(["ls-files", "-z", "--others", "--exclude-standard"], gitIn(actor))).split("\0"),
  );
  const fresh = files.filter((path) => untracked.has(path));
  try {
    if (fresh.length) await onPaths(["add", "--intent-to-add"], fresh);
    await onPaths(["commit", "--quiet", "--only", "--message", subject], files);
  } catch (error) {
    if (fresh.length)
      await onPaths(["rm", "--cached", "--quiet", "--force"], fresh).catch(logFailure(actor.dirs, "gates"));
    return notCommitted(oneLine(messageOf(error)));
  }
  return [visible(`Tenterhook: the gates pass. Committed ${plural(files.length, "file")}: ${subject}`)];
}
