import { git } from "../../../lib/git/git.ts";
import { within } from "../../../lib/paths.ts";
import type { RefMove } from "../change.ts";
import { childOf, pathFrom } from "../paths.ts";
import type { Site } from "../site.ts";
import type { Net } from "../store/changes.ts";
import { readContent } from "../store/content.ts";
import type { Store } from "../store/database.ts";
import { versionThen } from "../store/entries.ts";
import { absent, isLeaf, type Stored } from "../store/version.ts";
import { isBlob } from "./committed.ts";

// A git folder is recorded as the files that it is. What a step did to branches and the stash is read from those.

interface LogLine {
  from: string;
  to: string;
  message: string;
}

const textOf = (store: Store, version: Stored): string => readContent(store, version)?.toString() ?? "";

function logLines(store: Store, version: Stored): LogLine[] {
  return [...textOf(store, version).matchAll(/^([\da-f]+) ([\da-f]+) [^\t\n]*\t?(.*)$/gm)].map(
    ([, from = "", to = "", message = ""]) => ({ from, to, message }),
  );
}

/** The lines that a step added to a reflog. */
const addedLines = (store: Store, net: Net | undefined): LogLine[] =>
  net ? logLines(store, net.after).slice(logLines(store, net.before).length) : [];

export const headMovesIn = (store: Store, nets: Map<string, Net>, gitDir: string): LogLine[] =>
  addedLines(store, nets.get(childOf(gitDir, "logs/HEAD"))).filter(({ from, to }) => from !== to);

const isOwnCommit = ({ message }: LogLine): boolean => /^(commit|cherry-pick|revert|am)\b(?! \(merge\))/.test(message);

const packedRefs = (store: Store, version: Stored): Map<string, string> =>
  new Map([...textOf(store, version).matchAll(/^([\da-f]{40,64}) (\S+)$/gm)].map(([, id = "", ref = ""]) => [ref, id]));

/** The entries of the stash that a step added, and those that it dropped, oldest first. */
export function stashChanges(
  store: Store,
  nets: Map<string, Net>,
  commonDir: string,
): { added: LogLine[]; dropped: LogLine[] } {
  const net = nets.get(childOf(commonDir, "logs/refs/stash"));
  const [before, after] = [logLines(store, net?.before ?? absent), logLines(store, net?.after ?? absent)];
  const without = (lines: LogLine[], others: LogLine[]): LogLine[] =>
    lines.filter(({ to }) => !others.some((other) => other.to === to));
  return { added: without(after, before), dropped: without(before, after) };
}

/** How one step moved a repository's branches, tags and stash. */
export function refMovesIn(store: Store, nets: Map<string, Net>, commonDir: string): RefMove[] {
  const [refsDir, packedFile] = [childOf(commonDir, "refs"), childOf(commonDir, "packed-refs")];
  const loose = [...nets].filter(([path, net]) => within(refsDir, path) && (isLeaf(net.before) || isLeaf(net.after)));
  const stash = stashChanges(store, nets, commonDir);
  if (!loose.length && !nets.has(packedFile) && !stash.dropped.length) return [];
  let moment = Number.POSITIVE_INFINITY;
  for (const { first } of nets.values()) moment = Math.min(moment, first - 1);
  const sideOf = (side: "before" | "after") => {
    const versionOf = (path: string): Stored => nets.get(path)?.[side] ?? versionThen(store, path, moment);
    const packed = packedRefs(store, versionOf(packedFile));
    const idOf = (ref: string): string | undefined =>
      textOf(store, versionOf(childOf(commonDir, ref))).match(/^[\da-f]{40,64}/)?.[0] ?? packed.get(ref);
    return { packed, idOf };
  };
  const [old, fresh] = [sideOf("before"), sideOf("after")];
  const repacked = [...old.packed.keys(), ...fresh.packed.keys()].filter(
    (ref) => old.packed.get(ref) !== fresh.packed.get(ref),
  );
  const refs = new Set([...loose.map(([path]) => pathFrom(commonDir, path)), ...repacked]);
  const moves = [...refs].flatMap((ref): RefMove[] => {
    const [before, after] = [old.idOf(ref), fresh.idOf(ref)];
    if (before === after || !/^refs\/(heads|tags)\//.test(ref)) return [];
    const committed = addedLines(store, nets.get(`${commonDir}/logs/${ref}`)).some(isOwnCommit);
    return [{ ref, before, after, committed, moment }];
  });
  const ofStash = { ref: "refs/stash", committed: false, moment };
  return [
    ...moves,
    ...stash.added.map(({ to }) => ({ ...ofStash, after: to })),
    ...stash.dropped.map(({ to }) => ({ ...ofStash, before: to })),
  ];
}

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
  const merging = textOf(store, nets.get(childOf(gitDir, "MERGE_HEAD"))?.after ?? absent).match(/^\w+/)?.[0];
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
