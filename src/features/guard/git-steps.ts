// What a line's earlier git commands do to the unsaved files, and so to what a later command loses.

import { findRepo } from "../../lib/git/repo.ts";
import { resolvePath, within } from "../../lib/paths.ts";
import { pathFits } from "../../lib/text/wildcards.ts";
import { isDryRun, optionsOf } from "../../shell/grammar.ts";
import { has } from "../../shell/options.ts";
import { gitFolder } from "../../shell/programs/git.ts";
import type { Analysis, SimpleCommand } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import { commandsBefore } from "./line.ts";
import { real } from "./places.ts";
import type { Unsaved } from "./unsaved.ts";

export interface GitState {
  /** In the worktree and the index. */
  files: Unsaved[];
  /** The stashes that the line has made, newest first. One that it has applied again is empty. */
  stashes: Unsaved[][];
}

const changesStatus = /^(add|commit|reset|restore|rm|stash)$/;

/** The git commands before this one that change the status of files in the worktree at `root`. */
export const stepsBefore = (command: SimpleCommand, root: string, analysis: Analysis): SimpleCommand[] =>
  commandsBefore(command, analysis).filter(
    (each) =>
      each.program === "git" &&
      !each.elsewhere &&
      changesStatus.test(optionsOf(each).operands[0] ?? "") &&
      !isDryRun(each) &&
      findRepo(real(gitFolder(each)))?.root === root,
  );

const isTracked = ({ status }: Unsaved): boolean => status !== "??" && status !== "!!";

/** Tells whether a command's pathspecs take a file in. None take all. */
export function picker(command: SimpleCommand, specs: readonly string[]): (file: Unsaved) => boolean {
  const paths = specs.map((spec) =>
    isKnown(spec) && spec[0] !== ":" ? resolvePath(real(gitFolder(command)), spec) : "/",
  );
  return ({ path }) =>
    !paths.length ||
    paths.some((spec) => within(spec, path) || pathFits(spec.replace(/\/\*(?=[^/]*$)/, "/**/*"), path));
}

function stash(command: SimpleCommand, { files, stashes }: GitState, stored: readonly Unsaved[]): GitState {
  const options = optionsOf(command);
  const [, first = "push", ...rest] = options.operands;
  const action = options.dashes === 1 ? "push" : first;
  const [newest, ...older] = stashes;
  if (action === "pop") return { files: [...files, ...(newest ?? stored)], stashes: older };
  if (action === "apply") return { files: [...files, ...(newest ?? [])], stashes: newest ? [[], ...older] : [] };
  if (action === "drop" || action === "clear") return { files, stashes: action === "drop" ? older : [] };
  if (action !== "push" && action !== "save") return { files, stashes };
  const picks = picker(command, action === "save" ? [] : options.dashes === 1 ? [first, ...rest] : rest);
  const others = has(options, "-a --all") ? ["??", "!!"] : has(options, "-u --include-untracked") ? ["??"] : [];
  const taken = files.filter((file) => picks(file) && (isTracked(file) || others.includes(file.status)));
  const keepsSome = has(options, "-k --keep-index -p --patch -S --staged") || !rest.every(isKnown);
  const gone = new Set(keepsSome ? [] : taken);
  return { files: files.filter((file) => !gone.has(file)), stashes: taken.length ? [taken, ...stashes] : stashes };
}

/** A file's status after one command, or undefined if it is then committed. */
function statusAfter(command: SimpleCommand): (file: Unsaved) => string | undefined {
  const options = optionsOf(command);
  const [action, ...words] = options.operands;
  const isRevision = (word: string, at: number): boolean =>
    action === "reset" && !at && options.dashes !== 1 && /^(HEAD|@|origin\/|[\da-f]{7,}$)|[~^]/.test(word);
  const picks = picker(
    command,
    words.filter((word, at) => !isRevision(word, at)),
  );
  const unstages =
    (action === "reset" && !has(options, "--soft --hard --merge --keep")) ||
    (action === "restore" && has(options, "-S --staged"));
  const isSure = words.every(isKnown) && !has(options, "-p --patch -i --interactive");
  return (file) => {
    const { status } = file;
    if (!picks(file)) return status;
    if (action === "add" && isSure) {
      if (isTracked(file)) return status[0] === "A" ? "A " : "M ";
      const adds = status === "??" ? !has(options, "-u --update") : has(options, "-f --force");
      return adds ? (has(options, "-N --intent-to-add") ? " A" : "A ") : status;
    }
    if (!isTracked(file)) return status;
    if (unstages) return status.includes("A") ? "??" : " M";
    if (action === "rm" && has(options, "--cached")) return "??";
    if (action !== "commit" || !isSure) return status;
    return has(options, "-a --all") || words.length || status[1] === " " ? undefined : ` ${status[1]}`;
  };
}

/** `stored` is what the newest stash holds now, which a `pop` would put back. */
export function stateAfter(
  steps: readonly SimpleCommand[],
  files: Unsaved[],
  stored: readonly Unsaved[] = [],
): GitState {
  return steps.reduce<GitState>(
    (state, step) => {
      if (optionsOf(step).operands[0] === "stash") return stash(step, state, stored);
      const after = statusAfter(step);
      const changed = state.files.flatMap((file) => {
        const status = after(file);
        return status ? { ...file, status } : [];
      });
      return { stashes: state.stashes, files: changed };
    },
    { files, stashes: [] },
  );
}
