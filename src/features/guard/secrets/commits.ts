// The text that a `git commit` would record, and that a `git push` would send.

import type { Env } from "../../../lib/dirs.ts";
import { statOf } from "../../../lib/fs/files.ts";
import { git } from "../../../lib/git/git.ts";
import { findRepo } from "../../../lib/git/repo.ts";
import { joinPath } from "../../../lib/paths.ts";
import { optionsOf } from "../../../shell/grammar.ts";
import { matches } from "../../../shell/match.ts";
import { has } from "../../../shell/options.ts";
import { gitFolder } from "../../../shell/programs/git.ts";
import type { Analysis, SimpleCommand } from "../../../shell/types.ts";
import { isKnown } from "../../../shell/unknown.ts";
import { real } from "../places.ts";
import { addedBy, type Outgoing, patch } from "./patches.ts";
import { outgoingAt, type SecretScene } from "./scene.ts";

const maxCommits = 500;
const maxNewFiles = 5000;
const logOfPatches = ["log", "-p", ...patch, "--format=%x01%h", `-n${maxCommits}`];

const operandsOf = (command: SimpleCommand): string[] => optionsOf(command).operands.slice(1);

/** Undefined too for a folder that is not known, or that the line is yet to make. */
function rootOf(command: SimpleCommand): string | undefined {
  const folder = real(gitFolder(command));
  return statOf(folder)?.isDirectory() ? findRepo(folder)?.root : undefined;
}

export async function committedBy(commit: SimpleCommand, { analysis, workspace }: SecretScene): Promise<Outgoing[]> {
  const root = rootOf(commit);
  if (!root) return [];
  const earlier = analysis.commands
    .slice(0, analysis.commands.indexOf(commit))
    .filter((command) => command.program === "git" && rootOf(command) === root);
  const ask = (args: string[], by: SimpleCommand, pathspecs: string[] = []): Promise<string> =>
    // Git refuses a path outside the repository, and then the line's own command does too.
    git([...args, "--", ...pathspecs], { cwd: real(gitFolder(by)), env: workspace.env, accept: [128] });
  const pathspecsOf = (command: SimpleCommand): string[] =>
    operandsOf(command).length && operandsOf(command).every(isKnown) ? operandsOf(command) : [":/"];
  const adds = earlier.filter((command) => matches("git add|stage", command));
  const takesTracked = has(optionsOf(commit), "-a --all") || operandsOf(commit).length > 0;
  const takers = [...adds, ...(takesTracked ? [commit] : [])].slice(0, 20);
  const listNew = (add: SimpleCommand): Promise<string> =>
    ask(
      [
        "ls-files",
        "-z",
        "--full-name",
        "--others",
        ...(has(optionsOf(add), "-f --force") ? [] : ["--exclude-standard"]),
      ],
      add,
      pathspecsOf(add),
    );
  const [staged, edits, lists] = await Promise.all([
    ask(["diff", "--cached", ...patch], commit),
    Promise.all(takers.map((taker) => ask(["diff", ...patch], taker, pathspecsOf(taker)))),
    Promise.all(takers.filter((add) => add !== commit && !has(optionsOf(add), "-u --update")).map(listNew)),
  ]);
  const atRoot = { cwd: root, env: workspace.env };
  const edited = await addedBy(edits.join(""), atRoot, "worktree");
  const removed = new Map(edited.map(({ file, before }) => [file, before]));
  const unstaged = earlier.filter((each) =>
    ["git reset", "git restore --staged|-S", "git rm"].some((pattern) => matches(pattern, each)),
  );
  const isUnstaged = (file = ""): boolean =>
    unstaged.some(
      (each) =>
        operandsOf(each).every((word) => word === "HEAD") ||
        operandsOf(each).some((word) => word === "." || file.includes(word.replace(/^\.\//, ""))),
    );
  const fresh = [...new Set(lists.join("").split("\0").filter(Boolean))].slice(0, maxNewFiles);
  return [
    // What the worktree has taken out of a staged file is gone once that file is staged again.
    ...(await addedBy(staged, atRoot))
      .filter(({ file }) => !isUnstaged(file))
      .map((hunk) =>
        removed.has(hunk.file)
          ? { ...hunk, text: stillIn(hunk.text, outgoingAt(joinPath(root, hunk.file ?? ""))) }
          : hunk,
      ),
    ...edited,
    ...fresh.map((file) => ({ text: outgoingAt(joinPath(root, file)), file, line: 1 })),
  ];
}

/** The text with every line emptied that a file no longer has. */
function stillIn(text: string, file: string): string {
  const kept = new Set(file.split(/\r?\n/));
  return text.replace(/^.+/gm, (line) => (kept.has(line) ? line : ""));
}

export async function pushedBy(push: SimpleCommand, { workspace }: SecretScene): Promise<Outgoing[]> {
  const cwd = rootOf(push);
  const options = optionsOf(push);
  if (!cwd || has(options, "-d --delete")) return [];
  const named = operandsOf(push)
    .slice(1)
    .map((refspec) => (isKnown(refspec) ? (refspec.replace(/^\+/, "").split(":")[0] ?? "") : "HEAD"));
  const sources = [
    ...(named.length ? named.filter((name) => /^\w/.test(name) || name === "@") : ["HEAD"]),
    ...(has(options, "--all --mirror --branches") ? ["--branches"] : []),
    ...(has(options, "--tags --mirror") ? ["--tags"] : []),
  ];
  if (!sources.length) return [];
  // A branch that the line is yet to make starts at HEAD.
  const made =
    named.length && !(await git(["rev-parse", "--revs-only", ...sources], { cwd, env: workspace.env, accept: [128] }));
  const args = [...logOfPatches, "--ignore-missing", ...sources, ...(made ? ["HEAD"] : []), "--not", "--remotes", "--"];
  return addedBy(await git(args, { cwd, env: workspace.env, accept: [128] }), { cwd, env: workspace.env });
}

export async function newlyPushedBy({ commands }: Analysis, since: number, env: Env): Promise<Outgoing[]> {
  const find = (pattern: string) => commands.find((command) => !command.elsewhere && matches(pattern, command));
  const push = find("git commit") && find("git push");
  const cwd = push && rootOf(push);
  if (!cwd) return [];
  const range = ["--remotes", `--since=${new Date(since).toISOString()}`];
  return addedBy(await git([...logOfPatches, ...range, "--"], { cwd, env }), { cwd, env });
}
