import { git } from "../../../lib/git/git.ts";
import { childOf } from "../paths.ts";
import type { Site } from "../site.ts";
import type { Net } from "../store/changes.ts";
import type { Store } from "../store/database.ts";
import { isLeaf } from "../store/version.ts";
import { isBlob } from "./committed.ts";
import { headMovesIn, isOwnCommit } from "./git-state.ts";
import { textOf } from "./refs.ts";

/** By path, the blob that the second commit has where the two differ, or an empty text if it has none. */
async function differences(from: string, to: string, { project, env, signal }: Site): Promise<Map<string, string>> {
  const options = { cwd: project.root, env, signal };
  const isFirst = /^0+$/.test(from);
  const args = isFirst ? ["ls-tree", "-r", "-z", to] : ["diff-tree", "-r", "-z", "--no-renames", from, to];
  const pattern = isFirst ? /\d+ \w+ (\w+)\t([^\0]+)\0/g : /:\d+ \d+ \w+ (\w+) \w+\0([^\0]+)\0/g;
  const output = await git(args, options).catch(() => "");
  return new Map(
    [...output.matchAll(pattern)].map(([, id = "", path = ""]) => [
      childOf(project.root, path),
      /^0+$/.test(id) ? "" : id,
    ]),
  );
}

const maxMoves = 50;

/** The paths that a step left as a pull, merge, rebase, checkout or reset brought them, and did not commit itself. */
export async function broughtIn(store: Store, site: Site, nets: Map<string, Net>): Promise<Set<string>> {
  const gitDir = site.project.repo?.gitDir;
  if (!gitDir) return new Set();
  const lines = headMovesIn(store, nets, gitDir);
  const merging = textOf(store, nets.get(childOf(gitDir, "MERGE_HEAD"))?.after).match(/^\w+/)?.[0];
  if (!merging && lines.every(isOwnCommit)) return new Set();
  const [first, last] = [lines[0], lines.at(-1)];
  const brought = first && last ? await differences(first.from, last.to, site) : new Map<string, string>();
  if (merging) for (const [path, id] of await differences(last?.to ?? "HEAD", merging, site)) brought.set(path, id);
  for (const { from, to } of lines.filter(isOwnCommit).slice(0, maxMoves))
    for (const path of (await differences(from, to, site)).keys()) brought.delete(path);
  const isAsBrought = (path: string, id: string): boolean => {
    const after = nets.get(path)?.after;
    return after !== undefined && (id ? isBlob(store, after, id) : !isLeaf(after));
  };
  return new Set([...brought].filter(([path, id]) => isAsBrought(path, id)).map(([path]) => path));
}
