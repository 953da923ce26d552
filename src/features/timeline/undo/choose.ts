import { Failure } from "../../../lib/errors.ts";
import { resolvePath, within } from "../../../lib/paths.ts";
import { onceMoreIfDamaged } from "../../../store/damage.ts";
import { isThrowaway } from "../change.ts";
import { entryPath, gitFolderOf, pathFrom, statsAt } from "../paths.ts";
import { unsavedAt } from "../read/coverage.ts";
import { catchUpOpenCalls, findStep, noSteps, openHistory, projectRoots, stepRows } from "../read/history.ts";
import { ignoredAmong } from "../read/ignored.ts";
import { textOf } from "../read/refs.ts";
import { sync } from "../scan/sync.ts";
import { isOn, type Site } from "../site.ts";
import { wasOnlyAddedTo } from "../steps/told.ts";
import { changesOf, type Net, netOf, type StepRow } from "../store/changes.ts";
import { openStore, type Store } from "../store/database.ts";
import { decode, sameContent } from "../store/version.ts";
import { applyPlan, asStep, resultOf, type UndoResult } from "./apply.ts";
import { type Plan, planUndo } from "./plan.ts";

const isAgents = ({ kind }: StepRow): boolean => kind === "call" || kind === "job";

const hasWork = ({ items, rescues, missing }: Plan): boolean => items.length + rescues.length + missing.length > 0;

/** Making a file executable loses nothing. Any other change of mode does. */
function isLoss({ before, after }: Net): boolean {
  const [old, fresh] = [decode(before), decode(after)];
  if (!old || old.kind === "skipped") return false;
  if (old.kind === "link" || fresh?.kind !== old.kind) return true;
  return (old.kind === "file" && !sameContent(before, after)) || fresh.mode !== (old.mode | (fresh.mode & 0o111));
}

/** Whether what a change took from a git folder is the person's, and not git's own bookkeeping. */
function isSettingLost(store: Store, name: string, { before, after }: Net): boolean {
  if (name.startsWith("refs/notes/")) return !after;
  if (name !== "config") return !name || /(^|\/)(hooks|info)\/(?!refs$|packs$|commit-graph$)[^/]+$/.test(name);
  const kept = new Set(textOf(store, after).split("\n"));
  return textOf(store, before)
    .split("\n")
    .some((line) => !kept.has(line));
}

/** Whether a step removed or overwrote a file. Null if only git can tell, as it changed nothing else. */
async function destroyedFiles(
  store: Store,
  site: Site,
  step: StepRow,
  only?: readonly string[],
): Promise<boolean | null> {
  const nets = [...netOf(changesOf(store, step.id))].filter(([path]) => only?.some((top) => within(top, path)) ?? true);
  const lost = nets.filter(([, net]) => isLoss(net));
  const files = lost.filter(([path, net]) => {
    const gitFolder = gitFolderOf(path);
    return !gitFolder || isSettingLost(store, pathFrom(gitFolder, path), net);
  });
  // A server's log that grew while the call ran is no reason to take the call back.
  const grown = files
    .filter(([path, net]) => isThrowaway(pathFrom(step.root, path)) && wasOnlyAddedTo(store, net, path))
    .map(([path]) => path);
  if (files.length > grown.length || (await ignoredAmong(site, step.root, grown)).size < grown.length) return true;
  return lost.length > files.length ? null : false;
}

/** The newest of the steps that removed or overwrote something which is not back yet. */
async function planNewest(
  store: Store,
  site: Site,
  steps: readonly StepRow[],
  only?: readonly string[],
): Promise<Plan | undefined> {
  for (const step of steps.filter(({ undone_by }) => undone_by === null)) {
    const destroyed = step.kind === "snapshot" || (await destroyedFiles(store, site, step, only));
    if (destroyed === false) continue;
    const plan = await planUndo(store, site, [step], { only }).catch((error: unknown) => {
      if (!only || step.kind !== "snapshot") throw error;
    });
    if (plan && (destroyed ? hasWork(plan) : plan.ofGit.length)) return plan;
  }
  return undefined;
}

async function planTurn(
  store: Store,
  site: Site,
  steps: readonly StepRow[],
  of: StepRow | undefined,
  only?: readonly string[],
): Promise<Plan | undefined> {
  const tried = new Set<string>();
  const turnOf = ({ host, session, turn }: StepRow): string => JSON.stringify([host, session, turn]);
  for (const step of of ? [of] : steps) {
    if (of && !step.session) throw new Failure(`Step ${step.id} is not an agent's, so it is in no turn.`);
    if (!step.session || (!of && step.undone_by !== null) || tried.has(turnOf(step))) continue;
    tried.add(turnOf(step));
    const turn = steps
      .filter((other) => isAgents(other) && other.undone_by === null && turnOf(other) === turnOf(step))
      .toReversed();
    const plan = await planUndo(store, site, turn.length ? turn : [step], { only, keepHistory: true });
    if (of || hasWork(plan)) return plan;
  }
  return undefined;
}

export interface Choice {
  id?: string;
  /** All of the turn that the step is in; with no id, the newest turn. */
  turn?: boolean;
  /** Absolute. */
  only?: readonly string[];
}

async function planChoice(site: Site, { id, turn, only }: Choice): Promise<Plan | undefined> {
  const store = await openHistory(site.dirs);
  await catchUpOpenCalls(store, site);
  const step = id === undefined ? undefined : findStep(store, id);
  if (step && !turn) return planUndo(store, site, [step], { only });
  const steps = stepRows(store, step ? [step.root] : projectRoots(store, site));
  if (!steps.length)
    throw new Failure(isOn(site) ? noSteps : "The timeline is switched off, and has no steps of this project.");
  if (turn) return planTurn(store, site, steps, step, only);
  const isCheckpoint = ({ kind, label }: StepRow): boolean =>
    kind === "snapshot" && !label.startsWith("Checkpoint after");
  const agents = steps.filter((each) => isAgents(each) || isCheckpoint(each));
  const plan = await planNewest(store, site, agents, only);
  // A program that a call left running unseen does its work between calls.
  const isGone = only?.every((path) => !statsAt(path));
  return plan || !isGone
    ? plan
    : planNewest(
        store,
        site,
        steps.filter(({ kind }) => kind === "gap"),
        only,
      );
}

/** Undefined if there is nothing to take back. Changes no file. */
export const choosePlan = (site: Site, choice: Choice): Promise<Plan | undefined> =>
  onceMoreIfDamaged(() => planChoice(site, choice));

export interface UndoOptions {
  /** From the top of the worktree, or absolute. */
  only?: readonly string[];
  /** Also replaces files that have changed since. Their newer versions are saved. */
  force?: boolean;
  dryRun?: boolean;
}

export async function undoStep(
  site: Site,
  id: string,
  { only, force, dryRun }: UndoOptions = {},
): Promise<UndoResult & { done: boolean }> {
  const plan = await choosePlan(site, {
    id,
    only: only?.map((path) => entryPath(resolvePath(site.project.root, path))),
  });
  const done =
    plan !== undefined && !dryRun && (force === true || !plan.items.some(({ changedSince }) => changedSince));
  return { ...resultOf(plan, done ? await applyPlan(openStore(site.dirs), site, plan) : undefined), done };
}

/** Runs work that changes `paths` as a step that can be undone. Rejects first if `mustKeep` cannot all be saved. */
export async function recordStep(
  site: Site,
  step: { label: string; paths: string[]; mustKeep?: string[] },
  work: () => Promise<void>,
): Promise<void> {
  const { label, paths, mustKeep = paths } = step;
  if (!isOn(site)) {
    if (mustKeep.length) throw new Failure("its uncommitted work could not be saved, as the timeline is switched off");
    return work();
  }
  const store = openStore(site.dirs);
  await sync(store, site, { roots: [], named: [...paths, ...mustKeep], large: "named" });
  const [unsaved] = mustKeep.flatMap((path) => unsavedAt(store, path));
  if (unsaved) throw new Failure(`${unsaved.path} could not be saved, as ${unsaved.why}`);
  await asStep(store, site, { kind: "call", root: site.project.root, label, paths: [...paths, ...mustKeep] }, work);
}
