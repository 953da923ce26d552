import { posix } from "node:path";
import { attempt } from "../../lib/errors.ts";
import { readText } from "../../lib/fs/files.ts";
import { findRepo, hasRef } from "../../lib/git/repo.ts";
import { isAbsolutePath, joinPath, resolvePath, slashed } from "../../lib/paths.ts";
import { shellQuote } from "../../lib/text/text.ts";
import { exists, isGlob } from "../glob.ts";
import { gitPrefix, isDryRun, optionsOf } from "../grammar.ts";
import { type Invocation, type Program, reads, writes } from "../invocation.ts";
import { has, lastValue, type Options, setOf, valuesOf } from "../options.ts";
import { pathIn, trimSlash } from "../scope.ts";
import type { Discard } from "../types.ts";
import { isKnown, unknown } from "../unknown.ts";
import { patchedFiles } from "./files.ts";
import { worktreeOf } from "./text.ts";

// Git never takes these for aliases, so its config need not be read for them.
const builtIn = `add am apply archive bisect blame branch cat-file check-ignore checkout cherry-pick clean clone commit config describe diff
  fetch gc grep init log ls-files ls-remote merge merge-base mv pull push rebase reflog remote reset restore rev-list rev-parse revert rm
  shortlog show stash status submodule switch tag worktree`;

function aliasIn(file: string, name: string): string | undefined {
  const sections = (attempt(() => readText(file)) ?? "")
    .split(/^\s*\[/m)
    .filter((section) => /^alias\s*\]/i.test(section));
  const entries = sections.flatMap((section) => [
    ...section.replace(/\\\r?\n/g, "").matchAll(/(?:^|\])[ \t]*([\w-]+)[ \t]*=(.*)/gm),
  ]);
  const value = entries.findLast(([, key]) => key?.toLowerCase() === name.toLowerCase())?.[2];
  return value?.trim().replace(/\\(.)|"/g, "$1");
}

/** Settings from `-c`, `--config-env` and GIT_CONFIG_KEY_n, as `key=value`. */
export function gitSettings({ args, vars }: Invocation["command"]): string[] {
  const prefix = gitPrefix(args);
  const numbered = Object.keys(vars).flatMap((name) => name.match(/^GIT_CONFIG_KEY_(\d+)$/)?.[1] ?? []);
  return [
    ...numbered.map((n) => `${vars[`GIT_CONFIG_KEY_${n}`]}=${vars[`GIT_CONFIG_VALUE_${n}`]}`),
    ...[...(vars.GIT_CONFIG_PARAMETERS ?? "").matchAll(/'([^']*)'(?:='([^']*)')?/g)].map(([, key, value]) =>
      value ? `${key}=${value}` : (key ?? ""),
    ),
    ...valuesOf(prefix, "--config-env").map((setting) =>
      setting.replace(/=(\w+)$/, (_, name) => `=${vars[name] ?? unknown(name)}`),
    ),
    ...valuesOf(prefix, "-c"),
  ];
}

/** The lines that git is told to run as its pager, its editor and so on. */
const helpersOf = (command: Invocation["command"]): string[] =>
  [...gitSettings(command), ...Object.entries(command.vars).map((pair) => pair.join("="))].flatMap(
    (setting) =>
      setting.match(
        /^(?:core\.(?:pager|editor|sshcommand|fsmonitor)|diff\.external|sequence\.editor|credential\.helper(?==!)|pager\.\w+|PAGER|EDITOR|GIT_(?:PAGER|(?:SEQUENCE_)?EDITOR|SSH_COMMAND|EXTERNAL_DIFF))=!?(.+)/is,
      )?.[1] ?? [],
  );

function aliasFor(it: Invocation, name: string, cwd: string): string | undefined {
  const key = `alias.${name}=`.toLowerCase();
  const { progress, elsewhere } = it.scope;
  const setEarlier = progress.commands.slice(-200).flatMap((command) => {
    const [action, ...words] = command.program === "git" ? optionsOf(command).operands : [];
    return action === "config" ? words.slice(-2).join("=") : [];
  });
  const given = [...setEarlier, ...gitSettings(it.command)].findLast((setting) =>
    setting.toLowerCase().startsWith(key),
  );
  if (given || elsewhere) return given?.slice(key.length);
  const repo = isKnown(cwd) ? findRepo(cwd) : undefined;
  const user = [
    progress.env.GIT_CONFIG_GLOBAL ?? `${progress.home}/.gitconfig`,
    `${progress.env.XDG_CONFIG_HOME ?? `${progress.home}/.config`}/git/config`,
  ];
  for (const file of [...(repo ? [`${repo.commonDir}/config`] : []), ...user]) {
    const alias = aliasIn(file, name);
    if (alias) return alias;
  }
  return undefined;
}

/** The folder that a git command works in. */
export function gitFolder(command: Invocation["command"]): string {
  const prefix = gitPrefix(command.args);
  const tree = lastValue(prefix, "--work-tree") ?? command.vars.GIT_WORK_TREE;
  const steps = [...valuesOf(prefix, "-C"), ...(tree ? [tree] : [])];
  return steps.reduce(
    (cwd, step) => (step[0] === "⟦" || isAbsolutePath(step) ? slashed(step) : trimSlash(joinPath(cwd, step))),
    command.cwd,
  );
}

type Discarded = Pick<Discard, "what" | "pathspecs"> | false;

const pathspecsOf = (options: Options, words: string[]): string[] =>
  has(options, "--pathspec-from-file") ? [unknown("paths")] : words;
const whole = (what: Discard["what"]): Discarded => ({ what, pathspecs: [] });

/** What each subcommand throws away. `words` are its operands. */
const discards: Record<string, (options: Options, words: string[], isPath: (word: string) => boolean) => Discarded> = {
  reset: (options) => has(options, "--hard --merge") && whole("changes"),
  switch: (options) => has(options, "-f --force --discard-changes") && whole("changes"),
  checkout(options, words, isPath) {
    const { dashes } = options;
    const first = dashes === undefined ? (words[0] !== undefined && isPath(words[0]) ? 0 : 1) : dashes - 1;
    const pathspecs = has(options, "-b -B --orphan") ? [] : pathspecsOf(options, words.slice(first));
    if (pathspecs.length) return { what: first ? "changes" : "unstaged", pathspecs };
    return has(options, "-f --force") && whole("changes");
  },
  restore(options, words) {
    const staged = has(options, "-S --staged");
    const pathspecs = pathspecsOf(options, words);
    if (!pathspecs.length || (staged && !has(options, "-W --worktree"))) return false;
    return { what: staged || has(options, "-s --source") ? "changes" : "unstaged", pathspecs };
  },
  clean: (options, words) =>
    !has(options, "-i --interactive") && { what: "untracked", pathspecs: words.length ? words : ["."] },
  rm: (options, words) =>
    has(options, "-f --force") &&
    !has(options, "--cached") && { what: "changes", pathspecs: pathspecsOf(options, words) },
  "read-tree": (options) => has(options, "--reset") && has(options, "-u") && whole("changes"),
  "checkout-index": (options, words) =>
    has(options, "-f --force") && !has(options, "--prefix") && { what: "unstaged", pathspecs: words },
};

/** `git diff | git apply -R` takes the uncommitted changes back out. */
function reversesOwnDiff({ scope }: Invocation, options: Options, isPath: (word: string) => boolean): Discarded {
  const feeding = scope.stdin?.includes(unknown("git-output")) && scope.progress.commands.at(-2);
  if (!feeding || !has(options, "-R --reverse") || has(options, "--cached --check") || options.operands[1])
    return false;
  const [action, ...words] = optionsOf(feeding).operands;
  const pathspecs = words.filter((word) => word !== "HEAD");
  return (
    action === "diff" && pathspecs.every(isPath) && { what: words.includes("HEAD") ? "changes" : "unstaged", pathspecs }
  );
}

/** Notes the files whose content a subcommand prints, stores or changes. */
function touchFiles(it: Invocation, action: string, options: Options, words: string[], cwd: string): void {
  const path = (word: string): string => pathIn({ ...it.scope, cwd }, word);
  const quiet =
    has(options, "--stat --name-only --name-status --numstat --quiet -l -q -c --count -e -t -s") && action !== "grep";
  if (
    /^(show|cat-file|diff|blame|annotate|grep|archive)$/.test(action) ||
    (action === "log" && has(options, "-p --patch -u"))
  ) {
    const named = words
      .filter((word) => !/^:([!^]|\(exclude)/.test(word))
      .slice(action === "grep" && !has(options, "-e") ? 1 : 0)
      .map((word) => word.replace(/^[^/]*:|^.*:(?=\.)/, ""));
    if (!quiet && !(action === "grep" && has(options, "-l -q -c"))) reads(it, named.filter(Boolean).map(path));
    if (action === "grep" && !has(options, "-l -q -c")) {
      const patterns = has(options, "-e") ? valuesOf(options, "-e") : words.slice(0, 1);
      const search = {
        patterns,
        ignoreCase: has(options, "-i"),
        skipsIgnored: !has(options, "--no-index --no-exclude-standard"),
        findsTracked: true,
      };
      reads(it, named.length ? named.map(path) : [cwd], { recursive: true, search });
    }
  } else if (action === "add" || action === "hash-object") {
    const search = has(options, "-f --force") ? undefined : { patterns: [], skipsIgnored: true, skipsTracked: true };
    const named = words.length || !has(options, "-A --all") ? words : ["."];
    if (!has(options, "-u --update"))
      reads(it, named.filter((word) => !search || !isGlob(word)).map(path), { how: "copy", recursive: true, search });
  } else if ((action === "rm" && !has(options, "--cached")) || action === "mv") {
    writes(it, words.map(path), { how: "tracked", recursive: true });
  } else if (/^(commit|tag|notes)$/.test(action) || (action === "config" && has(options, "-l --list"))) {
    reads(it, valuesOf(options, action === "config" ? "-f --file" : "-F --file").map(path));
  } else if (action === "apply" && !has(options, "--check --stat --cached")) {
    writes(it, patchedFiles(it, words[0]).map(path), { how: "tracked" });
  } else if (action === "clone" || (action === "worktree" && words[0] === "add") || action === "init") {
    it.scope.progress.made.add(path(words[1] ?? posix.basename(words[0] ?? "", ".git")));
  }
}

export const git: Program = (it) => {
  const options = optionsOf(it.command);
  const [action = "", ...words] = options.operands;
  const cwd = gitFolder(it.command);
  const [, ...rest] = gitPrefix(it.args).operands;
  const alias =
    action && !setOf(builtIn).has(action) && !it.scope.inside.includes(`git ${action}`) && aliasFor(it, action, cwd);
  if (alias) {
    const inside = [...it.scope.inside, `git ${action}`];
    const before = it.args.slice(0, it.args.length - rest.length - 1);
    const head = alias[0] === "!" ? [alias.slice(1)] : ["git", ...before.map(shellQuote), alias];
    return it.shell([...head, ...rest.map(shellQuote)].join(" "), {
      inside,
      ...(alias[0] === "!" ? { cwd: worktreeOf(it, cwd) ?? cwd } : {}),
    });
  }
  if (isDryRun(it.command)) return undefined;
  if (action === "rev-parse" && has(options, "--show-toplevel")) return worktreeOf(it, cwd);
  for (const line of helpersOf(it.command)) it.shell(line, { cwd, exported: {} });
  if (action === "rebase") for (const line of valuesOf(options, "-x --exec")) it.shell(line, { cwd });
  if (action === "bisect" && words[0] === "run") it.run(rest.slice(1), { cwd });
  if (action === "submodule" && words[0] === "foreach") {
    const line = rest.slice(rest.indexOf("foreach") + 1);
    it.shell(line.slice(line.findIndex((word) => word[0] !== "-")).join(" "), { cwd: unknown("submodule") });
  }
  // A name that is both a branch and a path means the branch.
  const isPath = (word: string): boolean =>
    /^[.:]/.test(word) ||
    isGlob(word) ||
    (!it.scope.elsewhere && isKnown(cwd + word) && exists(resolvePath(cwd, word)) && !isBranch(cwd, word));
  const discarded =
    action === "apply"
      ? reversesOwnDiff(it, options, isPath)
      : Object.hasOwn(discards, action) && discards[action]?.(options, words, isPath);
  if (discarded) it.note({ kind: "discard", path: cwd, by: action, ...discarded });
  if (discarded && discarded.what === "changes")
    writes(
      it,
      discarded.pathspecs.map((spec) => resolvePath(cwd, spec)),
      { how: "tracked" },
    );
  touchFiles(it, action, options, words, cwd);
  return undefined;
};

export function isBranch(cwd: string, name: string): boolean {
  const repo = findRepo(cwd);
  return repo !== undefined && hasRef(repo, `refs/heads/${name}`);
}
