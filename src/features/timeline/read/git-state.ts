import type { ReflogLine } from "../../../lib/git/reftable.ts";
import type { RefMove } from "../change.ts";
import type { Net } from "../store/changes.ts";
import type { Store } from "../store/database.ts";
import { momentBefore, refsAround, type Sides } from "./refs.ts";

/** The lines that a step added to a reflog. */
const addedLines = ({ before, after }: Sides, ref: string): ReflogLine[] =>
  after.logOf(ref).slice(before.logOf(ref).length);

export const headMovesIn = (store: Store, nets: Map<string, Net>, gitDir: string): ReflogLine[] =>
  addedLines(refsAround(store, nets, gitDir), "HEAD").filter(({ from, to }) => from !== to);

export const isOwnCommit = ({ message }: ReflogLine): boolean =>
  /^(commit|cherry-pick|revert|am)\b(?! \(merge\))/.test(message);

/** The entries of the stash that a step added, and those that it dropped, oldest first. */
export function stashChanges(sides: Sides): { added: ReflogLine[]; dropped: ReflogLine[] } {
  const [before, after] = [sides.before.logOf("refs/stash"), sides.after.logOf("refs/stash")];
  const without = (lines: ReflogLine[], others: ReflogLine[]): ReflogLine[] =>
    lines.filter(({ to }) => !others.some((other) => other.to === to));
  return { added: without(after, before), dropped: without(before, after) };
}

/** How one step moved a repository's branches, tags and stash. */
export function refMovesIn(store: Store, nets: Map<string, Net>, commonDir: string): RefMove[] {
  const sides = refsAround(store, nets, commonDir);
  const moment = momentBefore(nets);
  const refs = [...new Set([...sides.before.names(), ...sides.after.names()])];
  const moves = refs
    .filter((ref) => /^refs\/(heads|tags)\//.test(ref))
    .flatMap((ref): RefMove[] => {
      const [before, after] = [sides.before.idOf(ref), sides.after.idOf(ref)];
      return before === after
        ? []
        : [{ ref, before, after, committed: addedLines(sides, ref).some(isOwnCommit), moment }];
    });
  const stash = stashChanges(sides);
  const ofStash = { ref: "refs/stash", committed: false, moment };
  return [
    ...moves,
    ...stash.added.map(({ to }) => ({ ...ofStash, after: to })),
    ...stash.dropped.map(({ to }) => ({ ...ofStash, before: to })),
  ];
}
