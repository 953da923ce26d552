// What git's patches add: runs of lines, and the whole of each file that git takes for binary, as it does UTF-16.

import { randomUUID } from "node:crypto";
import { type GitOptions, git } from "../../../lib/git/git.ts";
import { joinPath } from "../../../lib/paths.ts";
import { isCompressed, maxOutgoingBytes, outgoingAt, readable } from "./scene.ts";

/** Text that is about to leave. */
export interface Outgoing {
  text: string;
  /** From the worktree's top. */
  file?: string;
  /** The number of the text's first line in the file, if that is known. */
  line?: number;
  /** What the file held before. A secret that was there already is no news. */
  before?: string;
  commit?: string;
}

/** The options of the patches that `addedBy` reads. In a log, a commit starts with a line of \x01 and its id. */
export const patch = [
  "-U0",
  "--full-index",
  "--no-color",
  "--no-ext-diff",
  "--no-textconv",
  "--no-relative",
  "--src-prefix=a/",
  "--dst-prefix=b/",
  "-M",
];

/** The most that is read of binary files for one command. */
const maxBinaryBytes = 32 * 2 ** 20;

interface Section {
  text: string;
  commit?: string;
}

const sectionsOf = (patches: string): Section[] =>
  patches.split(/^\x01/m).flatMap((each, at) => {
    const commit = at ? each.slice(0, each.indexOf("\n")) : undefined;
    return each
      .split(/^diff --git /m)
      .slice(1)
      .map((text) => ({ text, commit }));
  });

const signed = (hunk: string, sign: RegExp): string => (hunk.match(sign) ?? []).map((line) => line.slice(1)).join("\n");

function hunksOf({ text, commit }: Section): Outgoing[] {
  const [head = "", ...hunks] = text.split(/^@@ -[\d,]+ \+/m);
  const file = head.match(/^\+\+\+ "?b\/(.*?)"?\t?$/m)?.[1];
  const before = hunks.map((hunk) => signed(hunk, /^-.*/gm)).join("\n");
  return hunks.map((hunk) => ({
    text: signed(hunk, /^\+.*/gm),
    file,
    line: Number.parseInt(hunk, 10),
    before,
    commit,
  }));
}

/** What can be read of each of these blobs that the repository has, within the limits on size. */
async function readBlobs(ids: readonly string[], options: GitOptions): Promise<Map<string, string>> {
  const sizes = await git(["cat-file", "--batch-check"], { ...options, stdin: [...new Set(ids), ""].join("\n") });
  let total = 0;
  const wanted = [...sizes.matchAll(/^(\w+) blob (\d+)$/gm)].flatMap(([, id = "", size]) => {
    if (Number(size) > maxOutgoingBytes) return [];
    total += Number(size);
    return total <= maxBinaryBytes ? id : [];
  });
  // The output is read as text, in which a blob's size no longer says where it ends.
  const divider = randomUUID();
  const all = await git(["cat-file", `--batch=${divider}`], { ...options, stdin: [...wanted, ""].join("\n") });
  const contents = all.split(`${divider}\n`).slice(1);
  return new Map(wanted.map((id, at) => [id, readable(contents[at] ?? "")]));
}

const binaryChange = /^index (\w+)\.\.(\w+).*\nBinary files .* and "?b\/(.*?)"? differ$/m;

/** `options.cwd` is the worktree's top. A patch of the worktree names blobs that are yet to be made, so its files are read. */
export async function addedBy(patches: string, options: GitOptions, of?: "worktree"): Promise<Outgoing[]> {
  const sections = sectionsOf(patches);
  const binaries = sections.flatMap(({ text, commit }) => {
    const [, old = "", id = "", file] = text.match(binaryChange) ?? [];
    return file && !isCompressed(file) ? { old, id, file, commit } : [];
  });
  const ids = binaries.flatMap(({ old, id }) => [old, id]);
  const blobs = ids.length ? await readBlobs(ids, options) : undefined;
  return [
    ...sections.flatMap(hunksOf),
    ...binaries.map(({ old, id, file, commit }) => ({
      text: of ? outgoingAt(joinPath(options.cwd, file)) : (blobs?.get(id) ?? ""),
      file,
      line: 1,
      before: blobs?.get(old),
      commit,
    })),
  ];
}
