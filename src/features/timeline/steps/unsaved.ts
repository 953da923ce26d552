import { basename } from "node:path";
import { type Answer, deny, tellUser } from "../../../contract/answers.ts";
import { attempt } from "../../../lib/errors.ts";
import { eachInSlices } from "../../../lib/slices.ts";
import { matcherOfGlobs } from "../../../lib/text/globs.ts";
import { namesOutOf, visible } from "../../../lib/text/text.ts";
import { isThrowaway } from "../change.ts";
import { limits } from "../limits.ts";
import { childOf, namesIn, pathFrom, statsAt } from "../paths.ts";
import { beyondGit } from "../read/uncommitted.ts";
import { isSavedAsItIs } from "../scan/examine.ts";
import { looksRebuildable } from "../scan/rebuildable.ts";
import { excludedBy, isFollowed, type Site } from "../site.ts";
import { keepSpareCopies, type UnsavedFile } from "../spare-copies.ts";
import { openStore } from "../store/database.ts";
import { askPerson, type BeforeCall } from "./held.ts";
import { onlyMakesRoom } from "./looks.ts";

// The timeline cannot be written, as on a full disk. A program may still run if git or the timeline has all that it
// could destroy, or once the rest is copied elsewhere. Otherwise only reading, editing and making room go on.

const rule = "timeline.unsaved";
const namesShown = 3;

/** Below the feature's deadline, at which the call would go ahead. */
const longestWaitMs = 40_000;

/** The files of the worktree that git may not hold, and that the timeline would save, less large logs and builds. */
async function filesBeyondGit(site: Site, isLate: () => boolean): Promise<UnsavedFile[]> {
  const { dirs, project } = site;
  const globs = excludedBy(site);
  const isExcluded = globs.length ? matcherOfGlobs(globs) : () => false;
  const queue = (await beyondGit(project.root, site)) ?? [project.root];
  const files: UnsavedFile[] = [];
  await eachInSlices(queue, (path) => {
    if (isLate() || basename(path) === ".git" || path === dirs.state || path === dirs.data) return;
    if (path !== project.root && isExcluded(pathFrom(project.root, path))) return;
    const stats = attempt(() => statsAt(path));
    const largest = isThrowaway(pathFrom(project.root, path)) ? limits.smallFile : limits.file;
    if (stats?.isFile() && stats.size && stats.size <= largest)
      files.push({ path, size: stats.size, mtimeMs: stats.mtimeMs });
    if (stats?.isDirectory() && !looksRebuildable(path))
      for (const name of attempt(() => namesIn(path)) ?? []) queue.push(childOf(path, name));
  });
  let room = limits.largeFiles;
  return files
    .sort((a, b) => a.size - b.size)
    .filter(({ size }) => {
      if (size > limits.smallFile) room -= size;
      return room >= 0;
    });
}

async function filesAtRisk(site: Site, isLate: () => boolean): Promise<UnsavedFile[]> {
  const store = attempt(() => openStore(site.dirs));
  const atRisk: UnsavedFile[] = [];
  await eachInSlices(await filesBeyondGit(site, isLate), (file) => {
    if (!store || isLate() || !attempt(() => isSavedAsItIs(store, file.path))) atRisk.push(file);
  });
  return atRisk;
}

/** What to answer for a call before which the worktree could not be saved. `since` is when it began to wait. */
export async function answersWhenUnsaved(
  context: BeforeCall,
  cause: string,
  since: number,
): Promise<Answer<"deny" | "ask" | "tellUser">[]> {
  const { call, project } = context;
  if (call.kind === "write" || onlyMakesRoom(call) || !isFollowed(context)) return [];
  const isLate = (): boolean => performance.now() - since > longestWaitMs;
  const files = await filesAtRisk(context, isLate);
  if (!files.length && !isLate()) return [];
  const folder = isLate() ? undefined : await keepSpareCopies(context, files, isLate);
  if (folder) {
    const notice = `Tenterhook cannot save to its timeline (${cause}), so it keeps copies of unsaved files in ${folder}.`;
    return context.firstTime(`copies in ${folder}`) ? [tellUser(visible(notice))] : [];
  }
  const names = files.slice(0, namesShown).map(({ path }) => pathFrom(project.root, path));
  const problem = visible(
    `Tenterhook cannot save ${names.length ? namesOutOf(names, files.length) : project.root} (${cause})`,
  );
  const advice = "Free some space, or commit that work: `df`, `du`, `rm`, cleaning caches and `git commit` still run.";
  return (
    askPerson(context, `${problem}, so what this call destroys would be lost.`, rule) ?? [
      deny(`${problem}, so the call did not run. ${advice} (${rule})`, rule),
    ]
  );
}
