import { realpathSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { statOf } from "../../../lib/fs/files.ts";
import { ancestors, findRepo } from "../../../lib/git/repo.ts";
import type { Call } from "../../../sdk/call.ts";
import { onlyReads } from "../../../shell/programs/read-only.ts";
import type { Actor } from "../gates.ts";
import { addNote } from "./journal.ts";

const toolsThatWriteNothing = /^(Web|Task|Todo|Agent$|Ask|ToolSearch|SendMessage|\w+PlanMode|LSP)/;

/** The files that a call names as changed, and the folders in which it runs something that may change any. */
function reachOf(call: Call, root: string): { paths: string[]; folders: string[] } {
  if (call.kind === "write") return { paths: call.paths, folders: [] };
  if (call.kind !== "shell") return { paths: [], folders: toolsThatWriteNothing.test(call.tool) ? [] : [root] };
  const { commands, effects, problems } = call.analysis;
  const changed = effects.flatMap((effect) => (effect.kind === "write" || effect.kind === "delete" ? effect.path : []));
  const paths = changed.filter((path) => !/[*?⟦]/.test(path));
  const running = commands.filter((command) => !onlyReads(command)).map(({ cwd }) => cwd);
  const redirects = />(?!&\d| ?\/dev\/null)/.test(call.command);
  const unsure = running.length || redirects || problems.length || call.dialect !== "posix";
  return { paths, folders: unsure ? [...new Set([root, ...running])] : [] };
}

/** The worktree of this project that holds a path, and the path from its top. */
function locate({ project }: Actor, path: string): { root: string; path: string } | undefined {
  const existing = isAbsolute(path) ? ancestors(path).find(statOf) : undefined;
  if (!existing) return undefined;
  const real = join(realpathSync.native(existing), relative(existing, path));
  const repo = findRepo(real);
  const root = repo?.mainRoot === project.key ? repo.root : project.root;
  const parts = relative(root, real).split(sep);
  return parts[0] === ".." ? undefined : { root, path: parts.join("/") };
}

/** Notes what a call may change, so that each of two sessions in one folder answers for its own changes. */
export function noteCall(actor: Actor, call: Call, at: number): void {
  const { paths, folders } = reachOf(call, actor.project.root);
  const kind = call.input.run_in_background === true ? "starts" : "runs";
  const worktrees = folders.flatMap((folder) =>
    folder === actor.project.root ? folder : (locate(actor, folder)?.root ?? []),
  );
  for (const root of new Set(worktrees)) addNote(actor, { at, root, kind });
  const located = paths.slice(0, 1000).flatMap((path) => locate(actor, path) ?? []);
  for (const root of new Set(located.map((place) => place.root))) {
    const here = located.filter((place) => place.root === root).map(({ path }) => path);
    addNote(actor, { at, root, kind: "writes", paths: here });
  }
}
