import { posix } from "node:path";
import { eachInSlices } from "../slices.ts";
import { type Algorithm, objectId, type TreeEntry } from "./blobs.ts";
import { type GitOptions, git } from "./git.ts";

const folderMode = "40000";

/** Up to this many paths go on a command line. For more, the whole commit is listed. */
const maxArguments = 200;

/** The entries of a commit at these paths, among others. A path that ends in a slash stands for what is in that folder. */
export async function entriesAt(commit: string, paths: string[], options: GitOptions): Promise<Map<string, TreeEntry>> {
  const entries = new Map<string, TreeEntry>();
  if (!commit || !paths.length) return entries;
  const which = paths.length > maxArguments ? ["-r", commit] : [commit, "--", ...paths];
  const listing = await git(["ls-tree", "-z", "-t", ...which], { ...options, gitEnv: { GIT_LITERAL_PATHSPECS: "1" } });
  await eachInSlices(listing.split("\0").slice(0, -1), (line) => {
    const tab = line.indexOf("\t");
    const [mode, , id] = line.slice(0, tab).split(" ");
    entries.set(line.slice(tab + 1), `${Number(mode)} ${id}`);
  });
  return entries;
}

export const isFolder = (entry: TreeEntry | undefined): boolean => entry?.startsWith(`${folderMode} `) ?? false;

function folderEntry(algorithm: Algorithm, children: Map<string, TreeEntry>): TreeEntry {
  const records = [...children]
    .map(([name, entry]) => {
      const [mode, id = ""] = entry.split(" ");
      const order = Buffer.from(isFolder(entry) ? `${name}/` : name);
      return { order, bytes: [Buffer.from(`${mode} ${name}\0`), Buffer.from(id, "hex")] };
    })
    .sort((a, b) => a.order.compare(b.order));
  return `${folderMode} ${objectId(algorithm, "tree", Buffer.concat(records.flatMap(({ bytes }) => bytes)))}`;
}

/** The id that git would give to the tree of `commit` with these changes. Only their folders are read, and nothing is written. */
export async function treeIdOf(
  commit: string,
  changes: Map<string, TreeEntry>,
  algorithm: Algorithm,
  options: GitOptions,
): Promise<string> {
  const folders = new Map([[".", new Map<string, TreeEntry>()]]);
  for (const path of changes.keys()) {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) {
      folders.set(folder, new Map());
    }
  }
  const listed = [...folders.keys()].map((folder) => `${folder}/`);
  await eachInSlices([...(await entriesAt(commit, listed, options)), ...changes], ([path, entry]) => {
    const siblings = folders.get(posix.dirname(path));
    if (entry) siblings?.set(posix.basename(path), entry);
    else siblings?.delete(posix.basename(path));
  });
  const deepestFirst = [...folders].slice(1).sort(([a], [b]) => b.length - a.length);
  await eachInSlices(deepestFirst, ([folder, children]) => {
    const siblings = folders.get(posix.dirname(folder));
    if (children.size) siblings?.set(posix.basename(folder), folderEntry(algorithm, children));
    // A file may have taken the place of the folder.
    else if (!changes.get(folder)) siblings?.delete(posix.basename(folder));
  });
  return folderEntry(algorithm, folders.get(".") ?? new Map()).slice(folderMode.length + 1);
}
