import { join } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { readText } from "../../../lib/fs/files.ts";
import { linkStatOf } from "../../../lib/git/blobs.ts";
import { git } from "../../../lib/git/git.ts";
import { entriesAt } from "../../../lib/git/tree-id.ts";
import { eachInSlices } from "../../../lib/slices.ts";
import { treeOptions } from "../changes/ledger.ts";
import type { Site } from "../gates.ts";
import type { CheckFiles } from "./check-files.ts";
import { mayHoldTests, type TestFileShape, testShapeOf } from "./test-shape.ts";

/** What a file means to the checks, without its content. */
export interface Shape extends Partial<TestFileShape> {
  digest?: string;
}

export type Shapes = Map<string, Shape>;

const maxFiles = 2000;
const maxBytes = 2 ** 20;

/** Those of the paths that can weaken a check. */
export const relevant = (paths: string[], checks: CheckFiles): string[] =>
  [...new Set([...paths.filter(checks.kindOf), ...paths.filter(mayHoldTests)])].slice(0, maxFiles);

const shapeOf = (path: string, text: string, checks: CheckFiles): Shape => ({
  ...(mayHoldTests(path) && testShapeOf(path, text)),
  ...(checks.kindOf(path) && { digest: checks.digestOf(path, text) }),
});

/** A file that is gone has no shape. One too large to read has an empty one. */
export async function shapesOnDisk({ project }: Site, paths: string[], checks: CheckFiles): Promise<Shapes> {
  const shapes: Shapes = new Map();
  await eachInSlices(paths, (path) => {
    const file = join(project.root, path);
    const stats = linkStatOf(file);
    const text = stats?.isFile() && stats.size <= maxBytes ? attempt(() => readText(file)) : undefined;
    if (stats) shapes.set(path, text === undefined ? {} : shapeOf(path, text, checks));
  });
  return shapes;
}

export async function shapesInCommit(site: Site, commit: string, paths: string[], checks: CheckFiles): Promise<Shapes> {
  const options = treeOptions(site);
  const entries = await entriesAt(commit, paths, options);
  const files = paths.filter((path) => entries.get(path)?.startsWith("100"));
  const shapes: Shapes = new Map();
  if (!files.length) return shapes;
  // Sizes are in bytes, so the output is cut before it is decoded.
  const chunks: Uint8Array[] = [];
  const stdin = files.map((path) => `${entries.get(path)?.split(" ")[1]}\n`).join("");
  await git(["cat-file", "--batch"], {
    ...options,
    stdin,
    onOutput: (chunk, stream) => void (stream === "stdout" && chunks.push(chunk)),
  });
  let rest = Buffer.concat(chunks);
  await eachInSlices(files, (path) => {
    const start = rest.indexOf("\n") + 1;
    const size = Number(rest.toString("latin1", 0, start).split(" ")[2]);
    const readable = size <= maxBytes;
    shapes.set(
      path,
      readable ? shapeOf(path, new TextDecoder().decode(rest.subarray(start, start + size)), checks) : {},
    );
    rest = rest.subarray(Number.isNaN(size) ? start : start + size + 1);
  });
  return shapes;
}

/** A test's title is a piece of a file, and the database holds none. */
export const storable = (shapes: Shapes): [string, Shape][] =>
  [...shapes].map(([path, shape]) => [path, { ...shape, tests: shape.tests?.map(({ title: _, ...test }) => test) }]);
