// Reads one ref of a repository that keeps its refs in git's binary format (git-scm.com/docs/reftable). Status lines
// and verdicts need the current branch on every call, and cannot start git for it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../errors.ts";
import { readText } from "../fs/files.ts";

const refBlock = "r".charCodeAt(0);
const symbolic = 3;

/** The ref's value in one table, which is empty if the table deletes it. */
function valueIn(table: Buffer, wanted: Buffer): string | undefined {
  const isFirstVersion = table[4] === 1;
  const idLength = !isFirstVersion && table.toString("latin1", 24, 28) === "s256" ? 32 : 20;
  let at = isFirstVersion ? 24 : 28;
  const take = (length: number): Buffer => {
    at += length;
    return table.subarray(at - length, at);
  };
  const varint = (): number => {
    let value = -1;
    do value = (value + 1) * 128 + (table.readUInt8(at) & 127);
    while (table.readUInt8(at++) & 128);
    return value;
  };
  // The first block's length counts the file's header.
  for (let start = 0; table[at] === refBlock; start = at) {
    const end = start + table.readUIntBE(at + 1, 3);
    const recordsEnd = end - 2 - 3 * table.readUInt16BE(end - 2);
    let name: Buffer = Buffer.alloc(0);
    for (at += 4; at < recordsEnd; ) {
      const [shared, packed] = [varint(), varint()];
      name = Buffer.concat([name.subarray(0, shared), take(packed >>> 3)]);
      varint();
      const type = packed & 7;
      const value = take(type === symbolic ? varint() : type * idLength);
      const order = name.compare(wanted);
      if (order > 0) return undefined;
      if (!order) return type === symbolic ? `ref: ${value}` : value.toString("hex", 0, idLength);
    }
    at = Math.max(at, end);
    while (table[at] === 0) at++;
  }
  return undefined;
}

/** What the ref's file would hold in the usual format: `ref: NAME`, or an object's id. */
export function reftableValue(gitDir: string, ref: string): string | undefined {
  const folder = join(gitDir, "reftable");
  const lookUp = (): string | undefined => {
    for (const name of (readText(join(folder, "tables.list")) ?? "").split("\n").filter(Boolean).reverse()) {
      const value = valueIn(readFileSync(join(folder, name)), Buffer.from(ref));
      if (value !== undefined) return value;
    }
    return "";
  };
  // Git may merge tables, and delete the old ones, between the two reads.
  return (attempt(lookUp) ?? attempt(lookUp)) || undefined;
}
