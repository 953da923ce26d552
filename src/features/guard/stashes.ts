import { findRepo, hasRef } from "../../lib/git/repo.ts";
import { joinPath } from "../../lib/paths.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { gitFolder } from "../../shell/programs/git.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import { askGit } from "./branches.ts";
import { stateAfter, stepsBefore } from "./git-steps.ts";
import { othersWork, ownMoves, tookOthersWork } from "./own-work.ts";
import { listed, real } from "./places.ts";
import type { Particulars, Scene } from "./rule.ts";
import { filesOfStash, unsavedUnder } from "./unsaved.ts";

/** What `git stash drop` or `clear` would lose, be it stashed before the line or by it. */
export async function losesStash(command: SimpleCommand, scene: Scene): Promise<Particulars> {
  const repo = command.elsewhere ? undefined : findRepo(real(gitFolder(command)));
  const [, action, name = "0"] = optionsOf(command).operands;
  if (!repo || !isKnown(name)) return true;
  const place = Number(name.match(/^(?:stash@\{)?(\d+)\}?$/)?.[1]);
  const isDropped = (_: unknown, at: number): boolean => action === "clear" || Number.isNaN(place) || at === place;

  const steps = stepsBefore(command, repo.root, scene.analysis);
  const stashing = steps.map((step) => optionsOf(step).operands).filter(([verb]) => verb === "stash");
  const made = stashing.length ? stateAfter(steps, await unsavedUnder(repo.root, [repo.root], scene)).stashes : [];
  const work = made
    .filter(isDropped)
    .flatMap((files) => files.flatMap(({ path, worth }) => (worth === "work" ? path : [])));
  const others = await othersWork(work, scene);
  if (others.length) return `the uncommitted changes in ${listed(others, scene)}, which it has just stashed`;

  if (!hasRef(repo, "refs/stash")) return false;
  // To apply a stash and then drop it is to pop it.
  const [, last, applied = "0"] = stashing.at(-1) ?? [];
  if (action === "drop" && last === "apply" && applied === name) return false;
  const list = await askGit(command, ["log", "--walk-reflogs", "--format=%H %gs", "refs/stash", "--"], scene);
  if (list === undefined) return true;
  const hasShifted = stashing.some(([, verb]) => verb === "drop" || verb === "pop") && !made.length;
  const entries = list.split("\n").filter((entry, at) => entry && (hasShifted || isDropped(entry, at + made.length)));
  const moves = entries.length ? await ownMoves(scene) : [];
  for (const entry of entries) {
    const [id = "", ...words] = entry.split(" ");
    const move = moves.find(({ ref, after }) => ref === "refs/stash" && after === id);
    const files = async (): Promise<string[]> =>
      (await filesOfStash(repo.root, id, scene)).map((path) => joinPath(repo.root, path));
    if (!move || (await tookOthersWork(await files(), move, scene)))
      return { particulars: `the stash "${words.join(" ")}"`, target: entries.join() };
  }
  return false;
}
