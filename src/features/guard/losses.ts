import { lazy } from "../../lib/memo.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { entriesOf, exists } from "../../shell/glob.ts";
import { matches } from "../../shell/match.ts";
import type { Analysis, Effect } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import { type Hit, hit } from "./hit.ts";
import { covers, emptied, isDeep, listed, real, shown, type Target, tempAround } from "./places.ts";
import type { RuleId } from "./rules/index.ts";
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

/** The line has put the changes into a stash by the time of this command. */
function stashedBefore({ command, what }: Effect<"discard">, { commands }: Analysis): boolean {
  const before = commands[commands.indexOf(command) - 1];
  const plain = before?.args.every((arg) => /^(stash|push|-u|-q|--include-untracked)$/.test(arg));
  return Boolean(
    before &&
      plain &&
      before.cwd === command.cwd &&
      command.args[0]?.[0] !== "-" &&
      matches(what === "untracked" ? "git stash -u|--include-untracked" : "git stash", before),
  );
}

/** The folder is not there yet, and the line clones a repository, or starts a scratch one, before it gets to this command. */
function inFreshRepo({ path, command }: Effect<"discard">, { commands }: Analysis, workspace: Workspace): boolean {
  const makes = tempAround(path, workspace) ? "git clone|init" : "git clone";
  return (
    isKnown(path) &&
    !command.elsewhere &&
    !exists(path) &&
    commands.slice(0, commands.indexOf(command)).some((earlier) => matches(makes, earlier))
  );
}

export interface Losses {
  hits: Hit[];
  /** Unsaved files that the call would delete or overwrite, by the effect that does it. */
  atStake: { effect: Effect; paths: string[] }[];
}

const pathsOf = (entries: readonly Unsaved[], ...worths: Unsaved["worth"][]): string[] =>
  entries.filter(({ worth }) => worths.includes(worth)).map(({ path }) => path);

/** What a call's deletes, writes and discards would lose. Git is asked only if something in the project is at stake. */
export async function lossesOf(
  targets: readonly Target[],
  analysis: Analysis,
  workspace: Workspace,
  byShell: boolean,
): Promise<Losses> {
  const losses: Losses = { hits: [], atStake: [] };
  const note = (effect: Effect, entries: Unsaved[], rule: RuleId | false): void => {
    const work = pathsOf(entries, "work");
    if (rule && work.length) losses.hits.push(hit(rule, effect, listed(work, workspace), work));
    losses.atStake.push({ effect, paths: pathsOf(entries, "work", "spare") });
  };
  const open: Target[] = [];
  for (const target of targets) {
    const { effect } = target;
    if (effect.kind === "read") continue;
    const rule =
      effect.kind === "delete" ? judgeDelete(target, effect.movedTo, workspace) : judgeWrite(target, effect, workspace);
    if (rule === "files.wipe-project")
      open.push({ ...target, path: workspace.project.root, glob: false, effect: { ...effect, recursive: true } });
    if (rule === askGit && (byShell || effect.kind === "delete")) open.push(target);
    else if (rule && rule !== askGit)
      losses.hits.push(hit(rule, effect, shown(isKnown(effect.path) ? target.path : effect.path, workspace)));
  }
  for (const [target, entries] of open.length
    ? await (await unsavedWork()).unsavedIn(open.map(asFolder(workspace)), workspace)
    : []) {
    const work = entries.filter(({ worth }) => worth === "work");
    note(target.effect, entries, wipes(target, work, workspace) && "files.wipe-work");
  }

  const asked = new Set<string>();
  for (const effect of analysis.effects) {
    if (effect.kind !== "discard") continue;
    const { path, pathspecs, command, by } = effect;
    const key = JSON.stringify([path, command.args, command.elsewhere]);
    if (asked.has(key) || inFreshRepo(effect, analysis, workspace)) continue;
    asked.add(key);
    const rule = discardRules[by] ?? "git.discard";
    const visible =
      !command.elsewhere &&
      isKnown(path + pathspecs) &&
      asked.size <= 20 &&
      !command.args.some((arg) => arg.startsWith("--git-dir")) &&
      !command.vars.GIT_DIR;
    const entries = visible
      ? await (await unsavedWork()).discardedBy(effect, real(path), workspace).catch(() => undefined)
      : undefined;
    if (!entries) losses.hits.push(hit(rule, effect, "files that cannot be checked beforehand"));
    else note(effect, entries, !stashedBefore(effect, analysis) && rule);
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
