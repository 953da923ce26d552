// What the session itself made or changed, by the timeline. Throwing that away needs no question.

import { logFailure } from "../../lib/log.ts";
import { lazy } from "../../lib/memo.ts";
import { pathWithin } from "../../lib/paths.ts";
import type { Moment, RefMove } from "../timeline/api.ts";
import type { Scene } from "./rule.ts";

const timeline = lazy(() => import("../timeline/api.ts"));

/** Those of the paths that hold someone else's unsaved work: now, or at a moment. Without an answer, all of them. */
export async function othersWork(paths: readonly string[], scene: Scene, at?: Moment): Promise<string[]> {
  const { who, dirs } = scene;
  if (!who || !paths.length) return [...paths];
  const own = await (await timeline())
    .ownWork(scene, who, paths, { at, endedOnly: true })
    .catch(logFailure(dirs, "guard"));
  return paths.filter((path) => !own?.has(path));
}

/** How the session has moved the refs of the project's repository. */
export async function ownMoves(scene: Scene): Promise<RefMove[]> {
  const { isFollowed, refMovesBy } = await timeline();
  if (!scene.who || !isFollowed(scene)) return [];
  return (await refMovesBy(scene, scene.who).catch(logFailure(scene.dirs, "guard"))) || [];
}

/** Whether any of these files held someone else's unsaved work when the session made a branch or a stash of them. */
export async function tookOthersWork(paths: readonly string[], { moment }: RefMove, scene: Scene): Promise<boolean> {
  const { versionAt } = await timeline();
  for (const path of await othersWork(paths, scene, moment))
    if (await versionAt(scene, pathWithin(scene.project.root, path) ?? path, moment).catch(() => true)) return true;
  return false;
}

/** Whether the timeline cannot save one of these files. */
export const isUncovered = async (paths: readonly string[], scene: Scene): Promise<boolean> =>
  scene.who !== undefined && (await (await timeline()).uncovered(scene, paths)).length > 0;
