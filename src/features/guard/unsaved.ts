import { dirname, posix } from "node:path";
import { attempt } from "../../lib/errors.ts";
import { readText, statOf } from "../../lib/fs/files.ts";
import { realPath } from "../../lib/fs/real-path.ts";
import { git } from "../../lib/git/git.ts";
import { findRepo } from "../../lib/git/repo.ts";
import { logFailure } from "../../lib/log.ts";
import { joinPath, resolvePath } from "../../lib/paths.ts";
import { secretKind } from "../../lib/secrets/paths.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { exists, isGlob, splitGlob } from "../../shell/glob.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { matches } from "../../shell/match.ts";
import { has } from "../../shell/options.ts";
import type { Analysis, Effect } from "../../shell/types.ts";
import { picker, stateAfter, stepsBefore } from "./git-steps.ts";
import { covers, isRegenerated, isScratch, type Target, within } from "./places.ts";
import type { Scene } from "./rule.ts";

/** A file, or a folder, that git could not bring back. */
export interface Unsaved {
  path: string;
  /** As `git status --short` gives it: `??` is untracked and `!!` is ignored. */
  status: string;
  /** `work` is worth a question. `spare` is only worth a copy, and `output`, which has the name of build output, one if it is cheap. */
  worth: "work" | "spare" | "output" | "nothing";
  folder?: boolean;
}

function unsaved(root: string, name: string, status: string): Unsaved {
  const joined = joinPath(root, name).replace(/\/$/, "");
  // On macOS git composes accents, whichever way the disk has them.
  const path = /[^ -~]/.test(name) ? realPath(joined, { keepLink: true }) : joined;
  const worth = (): Unsaved["worth"] => {
    if (status !== "??" && status !== "!!") return status.includes("D") && !exists(path) ? "nothing" : "work";
    if (isRegenerated(name)) return "nothing";
    if (isScratch(name)) return status === "!!" ? "output" : "spare";
    return status === "??" || secretKind(path) ? "work" : "spare";
  };
  return { path, status, worth: worth(), folder: name.endsWith("/") };
}

async function status(root: string, cwd: string, args: string[], { env }: Workspace): Promise<Unsaved[]> {
  // Looking into a submodule would run the filters of that repository's config.
  const output = await git(["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty", ...args], {
    cwd,
    env,
  });
  return output.split("\0").flatMap((entry) => (entry ? unsaved(root, entry.slice(3), entry.slice(0, 2)) : []));
}

const submodulesOf = (root: string): string[] =>
  [...(attempt(() => readText(`${root}/.gitmodules`)) ?? "").matchAll(/^\s*path\s*=\s*(.*\S)/gm)]
    .map(([, path = ""]) => joinPath(root, path))
    .filter((path) => path !== root && within(root, path) && exists(`${path}/.git`));

const baseOf = ({ path, glob }: Target): string => (glob ? splitGlob(path).base : path);

export async function unsavedUnder(root: string, paths: readonly string[], workspace: Workspace): Promise<Unsaved[]> {
  const specs =
    paths.length > 200 || paths.includes(root) ? [] : paths.map((path) => `:(literal)${posix.relative(root, path)}`);
  const inner = submodulesOf(root).filter((module) => paths.some((path) => within(path, module)));
  const found = await Promise.all([
    status(root, root, ["--untracked-files=all", "--ignored=matching", "--", ...specs], workspace),
    ...inner.map((module) => unsavedUnder(module, [module], workspace)),
  ]);
  return found.flat();
}

/** What each target holds that git could not bring back. It asks git once for each repository. */
export async function unsavedIn(targets: readonly Target[], workspace: Workspace): Promise<Map<Target, Unsaved[]>> {
  const byRepo = new Map<string | undefined, Target[]>();
  for (const target of targets) {
    const root = findRepo(target.glob ? baseOf(target) : dirname(target.path))?.root;
    const group = byRepo.get(root) ?? [];
    byRepo.set(root, group);
    group.push(target);
  }
  const stakes = new Map<Target, Unsaved[]>();
  for (const [root, group] of byRepo) {
    const top = root ?? workspace.project.root;
    // Where git gives no answer, every file counts as unsaved.
    const known =
      root &&
      (await unsavedUnder(root, [...new Set(group.map(baseOf))], workspace).catch(logFailure(workspace.dirs, "guard")));
    const all = known || [];
    const byPath = new Map(all.map((entry) => [entry.path, entry]));
    // Git names an ignored folder, and not what is in it.
    const folders = all.filter(({ folder, worth }) => folder && worth !== "nothing");
    for (const target of group) {
      const single = !target.glob && !statOf(target.path)?.isDirectory();
      const direct = single ? [byPath.get(target.path) ?? []].flat() : all.filter(({ path }) => covers(target, path));
      const around = known
        ? folders.find(({ path }) => path !== target.path && within(path, baseOf(target)))?.status
        : "??";
      const inside = around ? target.names().filter((name) => within(top, name) && exists(name)) : [];
      stakes.set(target, [...direct, ...inside.map((name) => unsaved(top, posix.relative(top, name), around ?? ""))]);
    }
  }
  return stakes;
}

/** The files that a stash holds, from the top of the worktree. */
export async function filesOfStash(root: string, stash: string, { env }: Workspace): Promise<string[]> {
  const names = (...args: string[]): Promise<string> => git(args, { cwd: root, env, accept: [128] });
  const lists = await Promise.all([
    names("diff-tree", "-r", "-z", "--name-only", `${stash}^1`, stash),
    names("ls-tree", "-r", "-z", "--name-only", `${stash}^3`),
  ]);
  return lists.join("").split("\0").filter(Boolean);
}

/** The line has removed or replaced a `.gitignore` by the time of this effect. */
const dropsIgnores = (effect: Effect, root: string, { effects }: Analysis): boolean =>
  effects
    .slice(0, effects.indexOf(effect))
    .some((each) =>
      each.kind === "delete" || (each.kind === "write" && each.how === "replace")
        ? each.path.endsWith("/.gitignore")
        : each.kind === "discard" &&
          each.by === "rm" &&
          each.pathspecs.some((spec) => within(resolvePath(each.path, spec), `${root}/.gitignore`)),
    );

/** What a git command would throw away, after the line's earlier steps. Undefined if that cannot be told. */
export async function discardedBy(
  effect: Effect<"discard">,
  folder: string,
  scene: Scene,
): Promise<Unsaved[] | undefined> {
  const { what, pathspecs, command } = effect;
  const root = statOf(folder) && findRepo(folder)?.root;
  if (!root) return undefined;
  const options = optionsOf(command);
  const steps = stepsBefore(command, root, scene.analysis);
  const cleans = what === "untracked";
  const intoFolders = has(options, "-d") || options.operands.length > 1;
  const takesIgnored = cleans && (has(options, "-x -X") || dropsIgnores(effect, root, scene.analysis));
  const untracked = cleans && !intoFolders ? "normal" : cleans || steps.length ? "all" : "no";
  const args = [`--untracked-files=${untracked}`, ...(takesIgnored ? ["--ignored=matching"] : []), "--", ...pathspecs];
  const now = await status(root, folder, args, scene);
  const pops = !cleans && steps.some((step) => matches("git stash pop", step));
  const stored = pops ? (await filesOfStash(root, "refs/stash", scene)).map((name) => unsaved(root, name, " M")) : [];
  const { files } = stateAfter(steps, now, stored.filter(picker(command, pathspecs)));
  if (cleans) {
    const statuses = has(options, "-X") ? ["!!"] : ["??", "!!"];
    const found = files.filter((entry) => statuses.includes(entry.status) && (intoFolders || !entry.folder));
    // A file that is no longer ignored goes without anyone having meant it to.
    return has(options, "-x -X")
      ? found
      : found.map((entry) => (entry.status === "!!" && entry.worth === "spare" ? { ...entry, worth: "work" } : entry));
  }
  const absent = (spec: string): boolean =>
    !isGlob(spec) && spec[0] !== ":" && !/\block\b/i.test(spec) && !exists(resolvePath(folder, spec));
  // With no source named, git can only restore a file that it tracks, and would have listed one that is gone.
  if (!now.length && pathspecs.some(absent) && !namesSource(effect)) return undefined;
  const resolvesConflict = has(options, "--ours --theirs -m --merge --conflict") && effect.by !== "reset";
  return files.filter(
    ({ status }) =>
      status !== "??" && (what === "changes" || status[1] !== " ") && !(resolvesConflict && /U|AA/.test(status)),
  );
}

function namesSource({ command, pathspecs }: Effect<"discard">): boolean {
  const options = optionsOf(command);
  const source =
    options.operands.length - 1 > pathspecs.length ? options.operands[1] : options.flags.get("--source")?.[0];
  return source !== undefined && source !== "HEAD";
}
