import { statOf } from "../../lib/fs/files.ts";
import { lazy } from "../../lib/memo.ts";
import { pathWithin } from "../../lib/paths.ts";
import { matcherOfGlobs } from "../../lib/text/globs.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { entriesOf, exists } from "../../shell/glob.ts";
import type { Effect } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import { isInTempRepo } from "./disposable.ts";
import { stateAfter, stepsBefore } from "./git-steps.ts";
import { type Hit, hit } from "./hit.ts";
import { isInFreshRepo } from "./line.ts";
import { isUncovered, othersWork } from "./own-work.ts";
import { covers, emptied, inProject, isDeep, listed, real, shown, type Target, tempAround } from "./places.ts";
import type { Scene } from "./rule.ts";
import type { RuleId } from "./rules/index.ts";
import { losesNothing } from "./spare.ts";
import type { Unsaved } from "./unsaved.ts";
import { askGit, judgeDelete, judgeWrite } from "./zones.ts";

const unsavedWork = lazy(() => import("./unsaved.ts"));

/** Whether a delete clears out folders, as against removing files that it names. */
function wipes(target: Target, lost: readonly Unsaved[], workspace: Workspace): boolean {
  const { effect, path, glob } = target;
  const sweeps = glob && (emptied(path) !== path || path.includes("**"));
  if (effect.kind !== "delete") return sweeps && effect.how === "replace" && !("from" in effect);
  if (effect.movedTo && !tempAround(real(effect.movedTo), workspace)) return false;
  if (sweeps) return true;
  return (
    isDeep(target) &&
    (lost.some((entry) => !covers({ ...target, effect: { ...effect, recursive: false } }, entry.path)) ||
      target
        .names()
        .some((name) => real(name) === name && entriesOf(name).length > 0 && lost.some((entry) => entry.path === name)))
  );
}

const discardRules: Record<string, RuleId> = { reset: "git.reset-hard", clean: "git.clean" };

export interface Losses {
  hits: Hit[];
  /** Unsaved files that the call would delete or overwrite, by the effect that does it. */
  atStake: { effect: Effect; paths: string[] }[];
}

/** The rules on what lies outside the project, or on another machine. */
const outside =
  /^(files\.(delete-outside|delete-remote|overwrite-outside|move-outside|permissions-outside)|system\.files)$/;

/** A file that is named like build output is only saved where the timeline is meant to follow it. */
function needsCopy({ path, worth }: Unsaved, { config: { timeline }, project }: Workspace): boolean {
  if (worth !== "output") return worth !== "nothing";
  const excluded = typeof timeline === "object" ? timeline.exclude : undefined;
  return timeline !== false && !(excluded?.length && matcherOfGlobs(excluded)(pathWithin(project.root, path) ?? ""));
}

/** The hit for a target outside the project, unless nothing is lost there but the session's own work. */
async function outsideHit(rule: RuleId, target: Target, scene: Scene): Promise<Hit | undefined> {
  const { effect, path } = target;
  if (outside.test(rule)) {
    if (losesNothing(target, scene)) return undefined;
    const couldBeOwn = rule !== "system.files" && !effect.command.elsewhere && !path.includes("**");
    const names = couldBeOwn ? target.names() : [];
    if (names.length && names.every(exists) && !(await othersWork(names, scene)).length) return undefined;
  }
  return {
    ...hit(rule, effect, shown(isKnown(effect.path) ? path : effect.path, scene)),
    target: `${effect.kind} ${effect.path}`,
  };
}

/** A file outside the project that is overwritten with no question, because the timeline saves it first. */
const isReplacedOutside = ({ effect, path }: Target, scene: Scene): boolean =>
  effect.kind === "write" &&
  effect.command.program === "Write" &&
  !inProject(path, scene) &&
  !tempAround(path, scene) &&
  exists(path);

const writesOneFile = (target: Target): boolean =>
  target.effect.kind === "write" && !target.glob && !isDeep(target) && !statOf(target.path)?.isDirectory();

/** Writing to named files raises no question once the timeline has a copy of each, and git is slow to start. */
async function needsGit(targets: readonly Target[], scene: Scene): Promise<boolean> {
  if (!targets.length) return false;
  const paths = targets.map(({ path }) => path);
  return !scene.who || !targets.every(writesOneFile) || isUncovered(paths, scene);
}

/** What a call's deletes, writes and discards would lose. Git is asked only if something in the project is at stake. */
export async function lossesOf(targets: readonly Target[], scene: Scene, byShell: boolean): Promise<Losses> {
  const { analysis, project } = scene;
  const losses: Losses = { hits: [], atStake: [] };
  const note = async (effect: Effect, entries: Unsaved[], rule: RuleId | false): Promise<void> => {
    const work = entries.flatMap(({ path, worth }) => (rule && worth === "work" ? path : []));
    const others = await othersWork(work, scene);
    if (rule && others.length) losses.hits.push(hit(rule, effect, listed(others, scene), others));
    losses.atStake.push({ effect, paths: entries.filter((entry) => needsCopy(entry, scene)).map(({ path }) => path) });
  };
  const open: Target[] = [];
  for (const target of targets) {
    const { effect, path } = target;
    if (effect.kind === "read") continue;
    const rule =
      effect.kind === "delete" ? judgeDelete(target, effect.movedTo, scene) : judgeWrite(target, effect, scene);
    if (rule === "files.wipe-project")
      open.push({ ...target, path: project.root, glob: false, effect: { ...effect, recursive: true } });
    if (rule === askGit) {
      // An edit shows what it replaces. For a whole file, git matters only where the timeline has no copy.
      const replaces = effect.command.program === "Write" && (await isUncovered([path], scene));
      if (byShell || effect.kind === "delete" || replaces) open.push(target);
    } else if (rule) {
      const found = await outsideHit(rule, target, scene);
      if (found) losses.hits.push(found);
    } else if (isReplacedOutside(target, scene)) losses.atStake.push({ effect, paths: [path] });
  }
  for (const [target, now] of (await needsGit(open, scene))
    ? await (await unsavedWork()).unsavedIn(open.map(asFolder(scene)), scene)
    : []) {
    const { effect } = target;
    const entries = stateAfter(stepsBefore(effect.command, project.root, analysis), now).files;
    const work = entries.filter(({ worth }) => worth === "work");
    await note(effect, entries, wipes(target, work, scene) && "files.wipe-work");
  }

  const asked = new Set<string>();
  for (const effect of analysis.effects) {
    if (effect.kind !== "discard") continue;
    const { path, pathspecs, command, by } = effect;
    const key = JSON.stringify([
      path,
      command.args,
      command.elsewhere,
      stepsBefore(command, project.root, analysis).length,
    ]);
    if (asked.has(key) || isInFreshRepo(command, scene, "clone|worktree") || isInTempRepo(command, scene)) continue;
    asked.add(key);
    const rule = discardRules[by] ?? "git.discard";
    const visible =
      !command.elsewhere &&
      isKnown(path + pathspecs) &&
      asked.size <= 20 &&
      !command.args.some((arg) => arg.startsWith("--git-dir")) &&
      !command.vars.GIT_DIR;
    const entries = visible
      ? await (await unsavedWork()).discardedBy(effect, real(path), scene).catch(() => undefined)
      : undefined;
    if (!entries) losses.hits.push(hit(rule, effect, "files that cannot be checked beforehand"));
    else await note(effect, entries, rule);
  }
  return losses;
}

/** The project's own folder is looked up as all that is in it, since git is asked in the folder above a path. */
const asFolder =
  ({ project }: Workspace) =>
  (target: Target): Target =>
    target.path === project.root
      ? {
          ...target,
          path: `${project.root}/**`,
          glob: true,
          names: () => entriesOf(project.root).map(({ name }) => `${project.root}/${name}`),
        }
      : target;
