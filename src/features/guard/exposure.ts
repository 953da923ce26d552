import { posix } from "node:path";
import { attempt } from "../../lib/errors.ts";
import { readText, stampOf, statOf } from "../../lib/fs/files.ts";
import { isInGitignore } from "../../lib/git/gitignore.ts";
import { findRepo } from "../../lib/git/repo.ts";
import { lazy } from "../../lib/memo.ts";
import { joinPath } from "../../lib/paths.ts";
import { residentCache } from "../../lib/resident.ts";
import { mayBeSecret, secretKind } from "../../lib/secrets/paths.ts";
import { nameFits } from "../../lib/text/wildcards.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { entriesOf, exists, unsearched } from "../../shell/glob.ts";
import type { Effect, Search, SimpleCommand } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import { type Hit, hit } from "./hit.ts";
import { declaredSecrets } from "./known.ts";
import { bitsGranted } from "./modes.ts";
import { reached } from "./patterns.ts";
import { inProject, listed, realFolder, shown, type Target, tempAround, within } from "./places.ts";
import type { RuleId } from "./rules/index.ts";

const re2 = lazy(() => import("re2js"));
const gitModule = lazy(() => import("../../lib/git/git.ts"));

const maxFolders = 400;
const listings = residentCache<{ folders: string[]; suspects: string[] }>("guard.folder-listings", 4 * maxFolders);

/** The secrets in the folders nearest to `top`. A folder that has not changed costs one stat. */
function secretsUnder(top: string, workspace: Workspace): string[] {
  const folders = [top];
  const found: string[] = [];
  for (let at = 0; at < Math.min(folders.length, maxFolders); at++) {
    const folder = folders[at] ?? top;
    const listing = listings(folder, stampOf(folder), () => {
      const entries = entriesOf(folder);
      const hidden =
        /\/\./.test(folder.slice(-60)) && !within(folder, workspace.project.root) && !inProject(folder, workspace);
      const paths = (chosen: typeof entries): string[] =>
        chosen.slice(0, maxFolders).map(({ name }) => joinPath(folder, name));
      return {
        folders: paths(entries.filter((entry) => entry.isDirectory() && !unsearched.has(entry.name))),
        suspects: paths(
          entries.filter((entry) => !entry.isDirectory() && (hidden || mayBeSecret(entry.name.toLowerCase()))),
        ),
      };
    });
    folders.push(...listing.folders);
    found.push(...listing.suspects.filter((path) => secretKind(path, realFolder(workspace.dirs.home))));
  }
  return [...found, ...declaredSecrets(workspace).filter((path) => within(top, path))];
}

function isSearched(name: string, { include = [], exclude = [], skipsHidden }: Search): boolean {
  const parts = name.split("/");
  const last = (glob: string): string[] => {
    const tail = posix.basename(glob.replace(/\/\*+$/, ""));
    const [, before = "", choices = tail, after = ""] = tail.match(/^(.*)\{(.*)\}(.*)$/) ?? [];
    return choices.split(",").map((choice) => before + choice + after);
  };
  if (skipsHidden && parts.some((part) => part[0] === ".")) return false;
  if (exclude.flatMap(last).some((glob) => parts.some((part) => nameFits(glob, part)))) return false;
  return !include.length || include.flatMap(last).some((glob) => nameFits(glob, parts.at(-1) ?? ""));
}

/** Whether a search would print a line of this file, comments aside. */
async function wouldPrint(path: string, { patterns, ignoreCase }: Search): Promise<boolean> {
  const stats = statOf(path);
  if (!stats?.isFile()) return false;
  const content = stats.size > 2 ** 20 ? undefined : attempt(() => readText(path))?.replace(/^#.*\n?/gm, "");
  if (content === undefined) return true;
  const fold = (text: string): string => (ignoreCase ? text.toLowerCase() : text);
  for (const pattern of patterns) {
    if (/^[\w |:=/@-]*$/.test(pattern)) {
      if (pattern.split("|").some((word) => fold(content).includes(fold(word)))) return true;
      continue;
    }
    // The pattern is the agent's, so it runs on an engine that cannot be made slow.
    const { RE2JS } = await re2();
    const flags = RE2JS.MULTILINE | (ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
    const found = attempt(() =>
      RE2JS.compile(pattern.replace(/\\[<>]/g, "\\b"), flags)
        .matcher(content)
        .find(),
    );
    if (found ?? (pattern.match(/\w{3,}/g) ?? [""]).some((word) => fold(content).includes(fold(word)))) return true;
  }
  return false;
}

async function notIgnored(
  found: string[],
  cwd: string,
  search: Search,
  { env, project }: Workspace,
): Promise<string[]> {
  // The usual case needs no git.
  const paths = search.findsTracked ? found : found.filter((path) => !isInGitignore(project.root, path));
  if (!paths.length || !findRepo(cwd)) return paths;
  const { git } = await gitModule();
  const args = ["ls-files", "-z", "--others", "--exclude-standard", ...(search.skipsTracked ? [] : ["--cached"]), "--"];
  const names = await git([...args, ...paths.slice(0, 200).map((path) => `:(literal)${posix.relative(cwd, path)}`)], {
    cwd,
    env,
  });
  return names.split("\0").flatMap((name) => (name ? joinPath(cwd, name) : []));
}

/** The secrets that a search or a copy of whole folders would reach. */
async function secretsInFolders(
  target: Target,
  { search, recursive }: Effect<"read">,
  workspace: Workspace,
): Promise<string[]> {
  const found: string[] = [];
  const tops = recursive ? (target.glob ? target.names().slice(0, 50) : [target.path]) : [];
  for (const top of tops.filter((path) => statOf(path)?.isDirectory())) {
    const here: string[] = [];
    for (const path of secretsUnder(top, workspace)) {
      if (search && !isSearched(posix.relative(top, path), search)) continue;
      if (!search?.patterns.length || (await wouldPrint(path, search))) here.push(path);
    }
    found.push(...(here.length && search?.skipsIgnored ? await notIgnored(here, top, search, workspace) : here));
  }
  return found;
}

function secretsAmong(target: Target, workspace: Workspace): string[] {
  const home = target.effect.command.elsewhere ? "~" : realFolder(workspace.dirs.home);
  return target.names().filter((path) => secretKind(path, home));
}

const ruleByUse: Record<Effect<"read">["how"], RuleId> = {
  show: "secrets.read",
  load: "secrets.load",
  open: "secrets.open",
  copy: "secrets.copy",
  send: "secrets.copy",
};

async function judgeRead(target: Target, effect: Effect<"read">, workspace: Workspace): Promise<Hit | undefined> {
  const { how, search, command } = effect;
  let named = secretsAmong(target, workspace);
  // A search over whatever `find` gives is a recursive one.
  if (search?.patterns.length && /\/\*\*(\/\*)?$/.test(target.path)) {
    const printed = await Promise.all(named.map((path) => wouldPrint(path, search)));
    named = named.filter((_, at) => printed[at]);
  }
  if (named.length) {
    // A project's own scripts may load its settings, as its programs do.
    const ownUse =
      command.script &&
      named.every((path) => secretKind(path) === "env") &&
      (how === "load" || how === "copy" || (how === "show" && command.consumed));
    return ownUse ? undefined : hit(ruleByUse[how], effect, listed(named, workspace), named);
  }
  const swept =
    command.elsewhere || (command.script && how === "copy") ? [] : await secretsInFolders(target, effect, workspace);
  if (!swept.length) return undefined;
  return hit(
    how === "show" ? "secrets.search" : how === "send" ? "secrets.copy" : "secrets.bundle",
    effect,
    listed(swept, workspace),
    swept,
  );
}

/** Whether a mode lets more people read or change a secret. A service often gets its key through its group. */
function opensUp(path: string, command: SimpleCommand, workspace: Workspace): boolean {
  const granted = bitsGranted(command) ?? 0;
  if (inProject(path, workspace)) return (granted & ~(statOf(path)?.mode ?? 0) & 0o006) > 0;
  return (granted & (within(realFolder(workspace.dirs.home), path) ? 0o066 : 0o026)) > 0;
}

/** A key file that is not there yet, as one with the date in its name is not, has nothing to lose. */
const isNewKey = ({ effect, glob }: Target, path: string): boolean =>
  secretKind(path) === "key" &&
  (effect.path.includes("⟦date-output⟧") || (isKnown(effect.path) && !glob && !effect.recursive && !exists(path)));

function judgeChange(target: Target, effect: Effect<"write" | "delete">, workspace: Workspace): Hit | undefined {
  const [path] = secretsAmong(target, workspace);
  if (!path || effect.command.elsewhere || tempAround(path, workspace)) return undefined;
  if (/^⟦\w*TE?MP(DIR)?⟧\/[\w.-]+$/.test(effect.path) && !("movedTo" in effect && effect.movedTo)) return undefined;
  const found = (rule: RuleId): Hit => hit(rule, effect, shown(path, workspace), [path]);
  if (effect.kind === "delete") {
    if (effect.movedTo && !secretKind(effect.movedTo)) return found("secrets.copy");
    // One that is not there yet is made by the line itself.
    const expendable = effect.command.script || !secretsAmong(target, workspace).some(exists);
    return expendable && inProject(path, workspace) ? undefined : found("secrets.destroy");
  }
  // Evening out the modes of a whole project is routine.
  if (effect.how === "mode" && target.path.endsWith("/**") && inProject(path, workspace)) return undefined;
  if (effect.how === "mode") return opensUp(path, effect.command, workspace) ? found("secrets.destroy") : undefined;
  if (effect.how === "create" || effect.how === "tracked") return undefined;
  if (!inProject(path, workspace)) return isNewKey(target, path) ? undefined : found("secrets.destroy");
  // Starting afresh from an example is routine, and the old file goes into a snapshot.
  const routine = effect.how === "append" || effect.command.script || /\.env\.\w+$/.test(effect.from ?? "");
  return routine || !exists(path) ? undefined : found("secrets.destroy");
}

/** How an effect would show, spread or destroy a credential. */
export async function exposureOf(target: Target, workspace: Workspace): Promise<Hit | undefined> {
  const { effect } = target;
  const own = reached(workspace.config.guard?.secrets ?? [], target, workspace);
  if (own) return hit("policy.secrets", effect, shown(own, workspace), [own]);
  return effect.kind === "read" ? judgeRead(target, effect, workspace) : judgeChange(target, effect, workspace);
}
