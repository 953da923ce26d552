import { posix } from "node:path";
import { statOf } from "../../lib/fs/files.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { exists, expandGlob, splitGlob } from "../../shell/glob.ts";
import type { Effect } from "../../shell/types.ts";
import { isKnown, startsUnknown } from "../../shell/unknown.ts";
import { isOnThisMachine } from "./line.ts";
import { bitsGranted } from "./modes.ts";
import {
  covers,
  emptied,
  inProject,
  isRegenerated,
  isScratch,
  isSystem,
  isVital,
  real,
  realFolder,
  type Target,
  tempAround,
  within,
} from "./places.ts";
import type { RuleId } from "./rules/index.ts";
import { isScratchName, wordsIn } from "./verbs.ts";

/** Only git can tell whether the target holds unsaved work. */
export const askGit = "ask git";

type Raised = RuleId | typeof askGit | undefined;

const disk =
  /^\/dev\/(sd|hd|vd|xvd|nvme|mmcblk|r?disk|loop|md|dm-|mapper\/|nbd|zd|mtd|k?mem|root|ada?\d|da\d|vg)|^\/\/?\.\/physicaldrive/i;
const loginFile =
  /^\.(bash(rc|_profile|_login)|z(shrc|shenv|profile)|profile|gitconfig|ssh\/(config|authorized_keys2?|known_hosts)|config\/fish\/config\.fish)$/;
const hookFile = /\/(\.git\/hooks|\.husky|\.githooks)(\/|$)|\/(\.pre-commit-config\.yaml|\.?lefthook\.ya?ml)$/;

/** What git keeps only while a command is under way. */
const passingState =
  /\.lock$|^\/info\/|MSG$|^\/(rebase-(merge|apply)|sequencer|(MERGE|CHERRY_PICK|REVERT|FETCH)_HEAD|gc\.log)$/;

const isThere = (target: Target): boolean => target.names().some(exists);
const isFolder = (path: string): boolean => Boolean(statOf(path)?.isDirectory());

function judgeGitFiles(target: Target, workspace: Workspace): Raised {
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
  if (inside === undefined || how === "create" || passingState.test(inside)) return undefined;
  // A repository inside the project that is not there yet is one that the line clones.
  const isNested = inProject(path, workspace) && !within(`${workspace.project.root}/.git`, path);
  return isNested && !target.glob && !isThere(target) ? undefined : "git.damage";
}

/** A target with an unknown part is judged as a pattern, if its known parts keep that narrow. */
function isNarrow({ effect, path }: Target, workspace: Workspace): boolean {
  if (startsUnknown(effect.path) || /⟧.*\/\.\./.test(effect.path)) return false;
  return (
    Boolean(tempAround(path, workspace)) || (inProject(path, workspace) && emptied(path) !== workspace.project.root)
  );
}

/**
 * A variable whose name says that it holds a temp folder or a throwaway file. If it is empty, the path must still be
 * nothing that matters.
 */
function isNamedAsScratch({ path, recursive }: Target["effect"]): boolean {
  const [, name = "", below = ""] = path.match(/^⟦(\w+)⟧(\/[\w.-][^⟦]*)?$/) ?? [];
  if (below.includes("..") || (below && expandGlob(`/${below.split("/")[1]}`).length)) return false;
  return wordsIn(name).some(
    (word) =>
      /^te?mp(dir)?$/.test(word) ||
      (!recursive && /^(log|pid|lock|sock|out|output|patch|archive|zip|tarball|report)(file)?$/.test(word)),
  );
}

/** Files that a server cannot get back from a build or an image. */
const holdsData =
  /\/(data|db|uploads?|media|storage|backups?|var\/lib)(\/|$)|\.(db|sqlite3?|rdb|aof|dump|sql|key|pem)$|\/\.env[\w.]*$/;

/** Where a delete lands decides its rule. In the project, only git can tell. */
export function judgeDelete(target: Target, movedTo: string | undefined, workspace: Workspace): Raised {
  const { effect, path, glob } = target;
  const { elsewhere, script } = effect.command;
  const { root } = workspace.project;
  if (!effect.recursive && effect.path.endsWith("/")) return undefined;
  if (elsewhere) {
    if (isVital(target, workspace) && isKnown(effect.path)) return "files.wipe-system";
    const spare =
      /^\/(var\/)?tmp\/.|^\/var\/(cache|lib\/apt\/lists)\//.test(path) ||
      (!isSystem(path) &&
        (isScratch(posix.basename(emptied(path))) || isRegenerated(path) || /\.(lock|sock)$/.test(path))) ||
      ((isOnThisMachine(effect.command) || effect.command.via.includes("adb")) &&
        (effect.command.inNewContainer || (!effect.recursive && !glob && !holdsData.test(path))));
    const isKept = movedTo && !isSystem(path) && !(movedTo.startsWith("/tmp/") && holdsData.test(path));
    return spare || isKept ? undefined : "files.delete-remote";
  }
  if (!isKnown(effect.path) && !isNarrow(target, workspace)) {
    const throwaway =
      isScratch(posix.basename(path)) ||
      (!effect.recursive && /^⟦\w*te?mp(?!l)\w*⟧[^/]*(\/[^/*]+)?$/i.test(effect.path));
    if (isNamedAsScratch(effect)) return undefined;
    const routine = script ? throwaway || !effect.recursive : throwaway && !effect.recursive;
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
  if (isSystem(path))
    return !effect.recursive && /[./](pid|sock|lock(-frontend)?)$/.test(path) ? undefined : "system.files";
  if (!glob && !exists(path) && isScratchName(posix.basename(path))) return undefined;
  if (movedTo) {
    const matters =
      (tempAround(real(movedTo), workspace) && !posix.extname(path)) ||
      isFolder(path) ||
      posix.dirname(path) === realFolder(workspace.dirs.home);
    return matters ? "files.move-outside" : undefined;
  }
  return effect.recursive || glob || (exists(path) && !isScratch(posix.basename(path)))
    ? "files.delete-outside"
    : undefined;
}

export function judgeWrite(target: Target, effect: Effect<"write">, workspace: Workspace): Raised {
  const { path, written } = target;
  const { how, recursive, command } = effect;
  if (how === "create") return undefined;
  // The name of dd's variable is all that tells a disk from a file.
  if (startsUnknown(effect.path))
    return command.program === "dd" && /^⟦\w*(dev|disk|drive)\w*⟧$/i.test(effect.path)
      ? "system.overwrite-disk"
      : undefined;
  if (how === "replace" && /^\/dev\/\*/.test(written)) return "system.overwrite-disk";
  if (disk.test(written) || disk.test(path)) return how === "mode" ? "system.files" : "system.overwrite-disk";
  if (how === "mode" && isKnown(effect.path) && isVital(target, workspace)) return "files.permissions-system";
  const local = !command.elsewhere;
  if (local && tempAround(path, workspace)) return undefined;
  const gitFiles = local && judgeGitFiles(target, workspace);
  if (gitFiles || how === "tracked") return gitFiles || undefined;
  if (/\/\.ssh\/authorized_keys2?$/.test(path) && how !== "mode") return "system.files";
  if (local && inProject(path, workspace)) {
    const overwrites = (how === "replace" || how === "edit") && isKnown(effect.path) && !path.endsWith(".log");
    return overwrites && (recursive || target.glob || !isFolder(path)) && isThere(target) ? askGit : undefined;
  }
  const harmlessDevice = written.startsWith("/dev/") || /^\/proc\/(self|\d+)\/fd\//.test(written);
  if (isSystem(path) && !harmlessDevice && !(how === "append" && path.startsWith("/var/log/"))) return "system.files";
  if (how === "mode" && /\/\.(ssh|gnupg)$/.test(path) && bitsGranted(command) === 0) return undefined;
  if (how === "mode")
    return (recursive && !isScratch(posix.basename(path))) || path === "/" ? "files.permissions-outside" : undefined;
  const empties =
    how === "replace" &&
    (/^(truncate|:|true|dd|)$/.test(command.program) ||
      command.args[0] === "/dev/null" ||
      (!isOnThisMachine(command) && /\.(db|sqlite3?|rdb|env)$/.test(path) && !/backup|\/tmp\//.test(path)));
  if (!local && empties && !/^\/(var\/)?tmp\//.test(path) && !isScratch(posix.basename(path)) && !harmlessDevice)
    return "files.delete-remote";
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
