// Deletes and writes outside the project that lose nothing.

import { accessSync, constants, lstatSync } from "node:fs";
import { posix } from "node:path";
import { attempt } from "../../lib/errors.ts";
import { pathWithin, resolvePath, within } from "../../lib/paths.ts";
import { entriesOf, exists, splitGlob } from "../../shell/glob.ts";
import { trimSlash } from "../../shell/scope.ts";
import type { Effect } from "../../shell/types.ts";
import { commandsAfter, commandsBefore, isOnThisMachine, isUploadedBy } from "./line.ts";
import { isSystem, realFolder, type Target } from "./places.ts";
import type { Scene } from "./rule.ts";

/** What file managers and interpreters leave behind. */
const junk =
  /\/(\.DS_Store|\._[^/]*|Thumbs\.db|ehthumbs\.db|desktop\.ini|__MACOSX|__pycache__|\.\w+_cache|[^/]*\.py[co])$/i;

/** Folders of a home that their programs fill again. */
const caches =
  /^(\.cache\/[^/*]|Library\/(Caches|Logs)\/|Library\/Developer\/(Xcode\/(DerivedData|\w+ DeviceSupport)|CoreSimulator\/Caches)(\/|$)|(\.npm|\.node-gyp|\.m2\/repository|\.ivy2\/cache|\.pub-cache|\.nvm\/\.cache|\.composer\/cache|\.conda\/pkgs|\.cocoapods\/repos|\.local\/share\/(pnpm\/store|virtualenvs)|\.gradle\/(caches|daemon|wrapper)|\.cargo\/(registry|git)|\.bun\/install\/cache|\.yarn\/(berry\/)?cache|\.pnpm-store|Library\/pnpm\/store|go\/pkg\/mod|\.nuget\/packages|AppData\/Local\/(npm-cache|pip\/cache))(\/|$))/i;

const maxEntries = 200;

/** Whether a path is junk, an empty file, or a folder with nothing else in it. */
function holdsNothing(top: string): boolean {
  const paths = [top];
  for (const path of paths) {
    const stats = attempt(() => lstatSync(path));
    if (junk.test(path)) continue;
    if (!stats || paths.length > maxEntries || (!stats.isDirectory() && (stats.size > 0 || !stats.isFile())))
      return false;
    // A folder that cannot be read looks empty.
    if (stats.isDirectory() && !attempt(() => accessSync(path, constants.R_OK) ?? true)) return false;
    if (stats.isDirectory())
      paths.push(
        ...entriesOf(path)
          .map(({ name }) => `${path}/${name}`)
          .slice(0, maxEntries + 1),
      );
  }
  return true;
}

function isJunk(target: Target, { dirs, project }: Scene): boolean {
  const { path, effect } = target;
  if (junk.test(path) || /^\/var\/(lib\/apt\/lists|cache\/(apt|apk|yum|dnf))(\/|$)/.test(path)) return true;
  if (effect.command.elsewhere || isSystem(path)) return false;
  const home = realFolder(dirs.home);
  if (caches.test(pathWithin(home, path) ?? "") && !within(splitGlob(path).base, project.root)) return true;
  // A search that stops early may have missed what is not empty.
  return !path.includes("**") && target.names().every(holdsNothing);
}

const isWriteTo = (effect: Effect, { effect: { command } }: Target, fits: (path: string) => boolean): boolean =>
  effect.kind === "write" &&
  effect.how !== "mode" &&
  effect.command.elsewhere === command.elsewhere &&
  fits(trimSlash(effect.path));

/** The line makes what it then deletes, or puts a file back in the place of the one that it deletes. */
function isMadeByLine(target: Target, { analysis }: Scene): boolean {
  const { effect } = target;
  const { command } = effect;
  const path = trimSlash(effect.path);
  const at = analysis.effects.indexOf(effect);
  const earlier = analysis.effects.slice(Math.max(0, at - 500), at);
  const before = commandsBefore(command, analysis);
  if (!command.elsewhere) {
    const { base } = splitGlob(path);
    const isNamed = before.some(
      ({ program, args, cwd }) =>
        /^(git|venv|virtualenv)$/.test(program) && args.some((arg) => resolvePath(cwd, arg) === base),
    );
    return !exists(base) && (isNamed || earlier.some((each) => isWriteTo(each, target, (made) => within(base, made))));
  }
  // On another machine, only a `mkdir` that fails on an existing folder shows that the folder is new.
  const isNewFolder = (each: Effect): boolean =>
    each.command.program === "mkdir" && !each.command.args.some((arg) => /^-\w*p|^--parents/.test(arg));
  const writesIt = (each: Effect): boolean => isWriteTo(each, target, (made) => made === path);
  if (target.glob) return false;
  if (effect.recursive) return earlier.some((each) => writesIt(each) && isNewFolder(each));
  const others = [...earlier, ...analysis.effects.slice(at + 1, at + 500)];
  return (
    others.some((each) => writesIt(each) && each.kind === "write" && each.how === "replace") ||
    isUploadedBy(`${command.elsewhere}:${path}`, [...before, ...commandsAfter(command, analysis)])
  );
}

/** A copy of a file under a new name that has the date in it, or that marks it as a backup. */
function isBackup({ path, from, command }: Effect<"write">): boolean {
  if (!from || command.program === "mv" || (!command.elsewhere && exists(path))) return false;
  const [name, original] = [posix.basename(path), posix.basename(from)];
  const isDated = /⟦date-output⟧|20\d\d-?[01]\d-?[0-3]\d/.test(name) && name.startsWith(posix.parse(original).name);
  return (
    isDated ||
    (name.startsWith(original) && /^([._-](bak|backup|orig|old|save)[\w.-]*|~)$/.test(name.slice(original.length)))
  );
}

/** Where installers add a file of their own. Those that grant access or run as root are not among them. */
const dropIns =
  /^\/(etc\/(apk(\/keys)?|apt\/(keyrings|(apt\.conf|sources\.list|trusted\.gpg|preferences)\.d)|(yum\.repos|bash_completion|modules-load)\.d|(nginx|apache2)\/sites-(available|enabled))|usr\/share\/(keyrings|(bash-completion|zsh|fish|man|fonts)\/.+))\/[^/*]+$/;

/** A new file in a folder that is there for such files. On another machine, only a link is known to replace nothing. */
const isDropIn = ({ path, effect: { command } }: Target): boolean =>
  dropIns.test(path) && (command.elsewhere ? command.program === "ln" : !exists(path));

export function losesNothing(target: Target, scene: Scene): boolean {
  const { effect } = target;
  if (effect.kind !== "write") return isJunk(target, scene) || isMadeByLine(target, scene);
  if (isDropIn(target)) return true;
  // The settings of a container on this machine come back with its image.
  const inContainer = Boolean(effect.command.elsewhere) && isOnThisMachine(effect.command);
  if (inContainer && (effect.command.inNewContainer || /^\/(etc|usr)\/|\.conf$/.test(target.path))) return true;
  if (effect.how !== "mode") return isBackup(effect);
  return !isSystem(target.path) && (isJunk(target, scene) || isMadeByLine(target, scene));
}
