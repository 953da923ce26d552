import { lazy, memo } from "../memo.ts";
import { type GitOptions, git } from "./git.ts";

const batchSize = 200;
const smallBytes = 2 ** 17;

async function gitBytes(args: string[], options: GitOptions): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  await git(args, { ...options, onOutput: (chunk, stream) => void (stream === "stdout" && chunks.push(chunk)) });
  return Buffer.concat(chunks);
}

const asLines = (ids: readonly string[]): string => ids.map((id) => `${id}\n`).join("");

/** Git prints each blob after a line that ends in its size, and a newline after it. */
async function readBatch(ids: readonly string[], options: GitOptions): Promise<Buffer[]> {
  const output = await gitBytes(["cat-file", "--batch"], { ...options, stdin: asLines(ids) });
  let at = 0;
  return ids.map(() => {
    const start = output.indexOf("\n", at) + 1;
    const end = start + Number(output.toString("latin1", at, start).split(" ")[2]);
    at = end + 1;
    return output.subarray(start, end);
  });
}

/** Reads blobs that will be asked for in about the order of `ids`. Small ones come in batches, to save a process for each. */
export function blobReader(ids: readonly string[], options: GitOptions): (id: string) => Promise<Buffer> {
  const small = lazy(async () => {
    const stdin = asLines([...new Set(ids)]);
    const listed = await git(["cat-file", "--batch-check"], { ...options, stdin }).catch(() => "");
    const list = [...listed.matchAll(/^(\w+) blob (\d+)$/gm)].flatMap(([, id = "", size]) =>
      Number(size) <= smallBytes ? id : [],
    );
    return { list, places: new Map(list.map((id, place) => [id, place])) };
  });
  const batches = memo<Promise<Buffer[]>>(2);
  return async (id) => {
    const { list, places } = await small();
    const place = places.get(id);
    if (place === undefined) return gitBytes(["cat-file", "blob", id], options);
    const first = place - (place % batchSize);
    const batch = await batches(`${first}`, "", () => readBatch(list.slice(first, first + batchSize), options));
    return batch[place - first] as Buffer;
  };
}
