import { posix } from "node:path";
import type { Workspace } from "../../sdk/feature.ts";
import { entriesOf, exists, splitGlob } from "../../shell/glob.ts";
import { matches } from "../../shell/match.ts";
import type { Analysis, Effect } from "../../shell/types.ts";
import { isKnown, startsUnknown } from "../../shell/unknown.ts";
import { statOf } from "../../system/files.ts";
import { lazy } from "../../system/memo.ts";
import {
  covers,
  emptied,
  inProject,
  isDeep,
  isRegenerated,
  isScratch,
  isSystem,
  isVital,
  listed,
  real,
  realFolder,
  shown,
  type Target,
  tempAround,
  within,
} from "./places.ts";
import { type Hit, hit } from "./rule.ts";
import type { Unsaved } from "./stake.ts";

const stake = lazy(() => import("./stake.ts"));

/** A rule's id, or `ask git`, or nothing. */
type Judgement = string | undefined;
const askGit = "ask git";

const disk =
  /^\/dev\/(sd|hd|vd|xvd|nvme|mmcblk|r?disk|loop|md|dm-|mapper\/|nbd|zd|mtd|k?mem|root|ada?\d|da\d|vg)|^\/\/?\.\/physicaldrive/i;
const loginFile =
  /^\.(bash(rc|_profile|_login)|z(shrc|shenv|profile)|profile|gitconfig|ssh\/(config|authorized_keys2?|known_hosts)|config\/fish\/config\.fish)$/;
const hookFile = /\/(\.git\/hooks|\.husky|\.githooks)(\/|$)|\/(\.pre-commit-config\.yaml|\.?lefthook\.ya?ml)$/;

const isThere = (target: Target): boolean => target.names().some(exists);
const isFolder = (path: string): boolean => Boolean(statOf(path)?.isDirectory());

function judgeGitFiles(target: Target, workspace: Workspace): Judgement {
  const { effect, path, written } = target;
  if (tempAround(path, workspace) || /\/node_modules\//.test(path)) return undefined;
  const how = effect.kind === "write" ? effect.how : undefined;
  if (hookFile.test(written) || hookFile.test(path)) {
    const enables = how === "mode" && /\+r?w?x|^0?7/.test(effect.command.args.find((arg) => arg !== "-R") ?? "");
    const weakens = how
      ? !enables && how !== "create" && how !== "append" && (how !== "edit" || path.includes("/.git/"))
      : true;
    return weakens && !path.endsWith(".sample") && (how !== "replace" || isThere(target))
      ? "git.hook-files"
      : undefined;
  }
  const inside = path.match(/\/\.git(\/.*|$)/)?.[1];
  return inside === undefined || how === "create" || /\.lock$|^\/info\/|MSG$/.test(inside) ? undefined : "git.damage";
}

/** A target with an unknown part is judged as a pattern, if its known parts keep that narrow. */
function isNarrow({ effect, path }: Target, workspace: Workspace): boolean {
  if (startsUnknown(effect.path) || /⟧.*\/\.\./.test(effect.path)) return false;
  return (
    Boolean(tempAround(path, workspace)) || (inProject(path, workspace) && emptied(path) !== workspace.project.root)
  );
}

function judgeDelete(target: Target, movedTo: string | undefined, workspace: Workspace): Judgement {
  const { effect, path, glob } = target;
  const { elsewhere, script } = effect.command;
  const { root } = workspace.project;
  if (!effect.recursive && effect.path.endsWith("/")) return undefined;
  if (elsewhere) {
    if (isVital(target, workspace) && isKnown(effect.path)) return "files.wipe-system";
    const spare =
      /^\/(var\/)?tmp\/.|^\/var\/(cache|lib\/apt\/lists)\//.test(path) ||
      (!isSystem(path) && isScratch(posix.basename(emptied(path))));
    return spare || (movedTo && !isSystem(path)) ? undefined : "files.delete-remote";
  }
  if (!isKnown(effect.path) && !isNarrow(target, workspace)) {
    const routine = script && (!effect.recursive || isScratch(posix.basename(path)));
    return routine || movedTo || isRegenerated(posix.basename(path)) ? undefined : "files.unknown-target";
  }
  if (isVital(target, workspace)) return "files.wipe-system";
  if (
    inProject(root, workspace) &&
    [`${root}/.git/HEAD`, root].some((part) => covers(target, part)) &&
    !within(`${root}/.git`, path)
  )
    return "files.wipe-project";
  const gitFiles = judgeGitFiles(target, workspace);
  if (gitFiles) return gitFiles;
  if (inProject(path, workspace)) {
    const staysHere = movedTo && inProject(real(movedTo), workspace);
    return staysHere ||
      /\/(node_modules|__pycache__)(\/|$)/.test(path.slice(root.length)) ||
      !exists(glob ? splitGlob(path).base : path)
      ? undefined
      : askGit;
  }
  const temp = tempAround(path, workspace);
  if (temp)
    return emptied(path) === temp && (effect.recursive || path.includes("**")) && !movedTo
      ? "files.delete-outside"
      : undefined;
  if (disk.test(path)) return "system.overwrite-disk";
  if (isSystem(path)) return "system.files";
  if (movedTo) {
    const matters =
      tempAround(real(movedTo), workspace) || isFolder(path) || posix.dirname(path) === realFolder(workspace.dirs.home);
    return matters ? "files.move-outside" : undefined;
  }
  return effect.recursive || glob || (exists(path) && !isScratch(posix.basename(path)))
    ? "files.delete-outside"
    : undefined;
}

function judgeWrite(target: Target, effect: Effect<"write">, workspace: Workspace): Judgement {
  const { path, written } = target;
  const { how, recursive, command } = effect;
  if (how === "create" || startsUnknown(effect.path)) return undefined;
  if (disk.test(written) || disk.test(path)) return how === "mode" ? "system.files" : "system.overwrite-disk";
  if (how === "mode" && isKnown(effect.path) && isVital(target, workspace)) return "files.permissions-system";
  const local = !command.elsewhere;
  if (local && tempAround(path, workspace)) return undefined;
  const gitFiles = local && judgeGitFiles(target, workspace);
  if (gitFiles) return gitFiles;
  if (local && inProject(path, workspace)) {
    const overwrites = (how === "replace" || how === "edit") && isKnown(effect.path) && !path.endsWith(".log");
    return overwrites && (recursive || target.glob || !isFolder(path)) && isThere(target) ? askGit : undefined;
  }
  const harmlessDevice = written.startsWith("/dev/") || /^\/proc\/(self|\d+)\/fd\//.test(written);
  if (isSystem(path) && !harmlessDevice && !(how === "append" && path.startsWith("/var/log/"))) return "system.files";
  if (how === "mode") return recursive || path === "/" ? "files.permissions-outside" : undefined;
  if (!local || how === "append" || harmlessDevice || !isKnown(effect.path)) return undefined;
  const home = realFolder(workspace.dirs.home);
  if (loginFile.test(posix.relative(home, path)) || loginFile.test(posix.relative(workspace.dirs.home, written)))
    return "files.overwrite-outside";
  const replaces =
    how === "replace" &&
    !isScratch(posix.basename(path)) &&
    !/\/bin\/[^/]+$/.test(path) &&
    (recursive || !isFolder(path));
  return replaces && isThere(target) ? "files.overwrite-outside" : undefined;
}

/** Whether a delete clears out folders, as against removing files that it names. */
function wipes(target: Target, lost: readonly Unsaved[], workspace: Workspace): boolean {
  const { effect, path, glob } = target;
  if (effect.kind !== "delete") return false;
  if (effect.movedTo && !tempAround(real(effect.movedTo), workspace)) return false;
  if (glob && (emptied(path) !== path || path.includes("**"))) return true;
  return (
    isDeep(target) &&
    (lost.some((entry) => !covers({ ...target, effect: { ...effect, recursive: false } }, entry.path)) ||
      target
        .names()
        .some((name) => isFolder(name) && entriesOf(name).length > 0 && lost.some((entry) => entry.path === name)))
  );
}

const discardRules: Record<string, string> = { reset: "git.reset-hard", clean: "git.clean" };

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
  const note = (effect: Effect, entries: Unsaved[], rule: string | false): void => {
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
    ? await (await stake()).stakesIn(open.map(asFolder(workspace)), workspace)
    : []) {
    const work = entries.filter(({ worth }) => worth === "work");
    note(target.effect, entries, wipes(target, work, workspace) && "files.wipe-work");
  }

  const asked = new Set<string>();
  for (const effect of analysis.effects) {
    if (effect.kind !== "discard") continue;
    const { path, pathspecs, command, by } = effect;
    const key = JSON.stringify([path, command.args, command.elsewhere]);
    if (asked.has(key)) continue;
    asked.add(key);
    const rule = discardRules[by] ?? "git.discard";
    const visible =
      !command.elsewhere &&
      isKnown(path + pathspecs) &&
      asked.size <= 20 &&
      !command.args.some((arg) => arg.startsWith("--git-dir")) &&
      !command.vars.GIT_DIR;
    const entries = visible ? await (await stake()).discardedBy(effect, real(path), workspace) : undefined;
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
