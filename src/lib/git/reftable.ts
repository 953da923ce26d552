// Reads a repository that keeps its refs in git's binary format (git-scm.com/docs/reftable). Status lines and verdicts
// need the current branch on every call, and cannot start git for it. The timeline reads tables that are long gone.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { attempt } from "../errors.ts";
import { readText } from "../fs/files.ts";

const [refBlock, logBlock] = ["r".charCodeAt(0), "g".charCodeAt(0)];
const symbolic = 3;

function formatOf(table: Buffer): { headerSize: number; idLength: number } {
  const isFirstVersion = table[4] === 1;
  const idLength = !isFirstVersion && table.toString("latin1", 24, 28) === "s256" ? 32 : 20;
  return { headerSize: isFirstVersion ? 24 : 28, idLength };
}

interface Entry {
  key: Buffer;
  type: number;
  /** These read its value, all of which must be read before the next entry. */
  take(length: number): Buffer;
  varint(): number;
}

/** `block` is from its first entry to the end of its list of restarts. */
function* entriesOf(block: Buffer): Generator<Entry> {
  const end = block.length - 2 - 3 * block.readUInt16BE(block.length - 2);
  let at = 0;
  const take = (length: number): Buffer => {
    at += length;
    return block.subarray(at - length, at);
  };
  const varint = (): number => {
    let value = -1;
    do value = (value + 1) * 128 + (block.readUInt8(at) & 127);
    while (block.readUInt8(at++) & 128);
    return value;
  };
  for (let key: Buffer = Buffer.alloc(0); at < end; ) {
    const [shared, packed] = [varint(), varint()];
    key = Buffer.concat([key.subarray(0, shared), take(packed >>> 3)]);
    yield { key, type: packed & 7, take, varint };
  }
}

/** In order. A value is empty where the table deletes the ref. */
function* refsIn(table: Buffer): Generator<[name: Buffer, value: string]> {
  const { headerSize, idLength } = formatOf(table);
  // The first block's length counts the file's header.
  for (let start = 0, at = headerSize; table[at] === refBlock; start = at) {
    const end = start + table.readUIntBE(at + 1, 3);
    for (const { key, type, take, varint } of entriesOf(table.subarray(at + 4, end))) {
      varint();
      const value = take(type === symbolic ? varint() : type * idLength);
      yield [key, type === symbolic ? `ref: ${value}` : value.toString("hex", 0, idLength)];
    }
    at = end;
    while (table[at] === 0) at++;
  }
}

function valueIn(table: Buffer, wanted: Buffer): string | undefined {
  for (const [name, value] of refsIn(table)) {
    const order = name.compare(wanted);
    if (order >= 0) return order ? undefined : value;
  }
  return undefined;
}

export interface ReflogLine {
  from: string;
  to: string;
  message: string;
}

/** A key is the ref's name, a zero and eight bytes that sort newest first. There is no line where the table deletes it. */
function* logsIn(table: Buffer): Generator<[key: Buffer, line?: ReflogLine]> {
  const { inflateSync } = createRequire(import.meta.url)("node:zlib") as typeof import("node:zlib");
  const { headerSize, idLength } = formatOf(table);
  const position = Number(table.readBigUInt64BE(table.length - 20));
  for (let at = position || headerSize; table[at] === logBlock; ) {
    const { buffer, engine } = inflateSync(table.subarray(at + 4), { info: true }) as unknown as {
      buffer: Buffer;
      engine: { bytesWritten: number };
    };
    for (const { key, type, take, varint } of entriesOf(buffer)) {
      if (!type) {
        yield [key];
        continue;
      }
      const [from, to] = [take(idLength).toString("hex"), take(idLength).toString("hex")];
      const [_name, _email, _time, _zone] = [take(varint()), take(varint()), varint(), take(2)];
      yield [key, { from, to, message: take(varint()).toString().trimEnd() }];
    }
    at += 4 + engine.bytesWritten;
  }
}

export interface Refs {
  values: Map<string, string>;
  /** By ref, oldest first. */
  logs: Map<string, ReflogLine[]>;
}

/** What a stack of tables comes to. The oldest table comes first. */
export function readReftables(tables: readonly Buffer[]): Refs {
  const refs = tables.flatMap((table) => [...refsIn(table)]);
  const lines = new Map(
    tables.flatMap((table) => [...logsIn(table)].map(([key, line]) => [key.toString("hex"), line])),
  );
  const logs = new Map<string, ReflogLine[]>();
  for (const key of [...lines.keys()].sort().reverse()) {
    const [ref, line] = [Buffer.from(key, "hex").subarray(0, -9).toString(), lines.get(key)];
    if (!logs.has(ref)) logs.set(ref, []);
    // A line with no ids only says that the log exists.
    if (line && /[^0]/.test(line.from + line.to)) logs.get(ref)?.push(line);
  }
  return { values: new Map(refs.map(([name, value]) => [name.toString(), value])), logs };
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
