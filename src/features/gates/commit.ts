import { join } from "node:path";
import { attempt, messageOf } from "../../lib/errors.ts";
import { readText, statOf } from "../../lib/fs/files.ts";
import { git, userGit } from "../../lib/git/git.ts";
import { branchOf } from "../../lib/git/repo.ts";
import { logFailure } from "../../lib/log.ts";
import { findSecrets } from "../../lib/secrets/mask.ts";
import { secretKind } from "../../lib/secrets/paths.ts";
import { clip, namesOutOf, oneLine, plural, visible } from "../../lib/text/text.ts";
import { stateFor, treeOptions } from "./changes/ledger.ts";
import type { Work } from "./judge.ts";

const inProgressMarkers = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

const nameFiles = (paths: string[]): string =>
  paths.length > 2 ? namesOutOf(paths.slice(0, 2), paths.length, "file") : paths.join(" and ");

async function holdsSecret(file: string): Promise<boolean> {
  const size = statOf(file)?.size;
  if (size === undefined) return false;
  if (secretKind(file)) return true;
  return size < 2 ** 18 && (await findSecrets(attempt(() => readText(file)) ?? "")).length > 0;
}

async function whyNotCommit({ actor: { project }, ledger }: Work, files: string[]): Promise<string | undefined> {
  const { repo, root } = project;
  if (!repo) return "this folder is not in a git repository";
  if (inProgressMarkers.some((name) => statOf(join(repo.gitDir, name)))) return "a merge or a rebase is under way";
  if (!branchOf(repo)) return "no branch is checked out";
  if (ledger.start.assumed) return "it is not known which changes were there before this session";
  const mixed = new Set(ledger.shared);
  const shared = files.filter((path) => mixed.has(path));
  if (shared.length) return `uncommitted changes that are not the agent's are also in ${nameFiles(shared)}`;
  for (const path of files) if (await holdsSecret(join(root, path))) return `${path} seems to hold a secret`;
  return undefined;
}

/** Commits the session's own files as the person would, their hooks and signing included. Returns what to tell them. */
export async function commitWork(work: Work, concerns: string[]): Promise<string[]> {
  const { actor, ledger } = work;
  const { project, env, signal, config } = actor;
  const [own, recent, shared] = [new Set(ledger.files), new Set(ledger.recent), new Set(ledger.shared)];
  // A file that the person has taken over since an earlier prompt is theirs.
  const files = (ledger.tree?.dirty ?? [])
    .map(([path]) => path)
    .filter((path) => own.has(path) && (recent.has(path) || !shared.has(path)));
  const state = stateFor(actor);
  if (!files.length || (await state.get(`committed ${project.root}`)) === ledger.revision) return [];
  await state.set(`committed ${project.root}`, ledger.revision);
  const notCommitted = (why: string): string[] => [
    visible(`Tenterhook: the gates pass, but nothing was committed: ${why}.`),
  ];
  const weakened = files.some((path) => concerns.some((text) => text.startsWith(`${path}: `)));
  const why = weakened ? "the checks were weakened" : await whyNotCommit(work, files);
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
    (await git(["ls-files", "-z", "--others", "--exclude-standard"], treeOptions(actor))).split("\0"),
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
