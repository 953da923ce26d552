// Reads rows straight from a SQLite file's pages (sqlite.org/fileformat2.html). SQLite itself stops at the first bad
// page, and libsql is built without its recovery extension.

import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { attempt } from "../lib/errors.ts";

export type Field = string | number | bigint | Buffer | null;

export interface StoredRow {
  /** Absent in a table without rowids. */
  rowid?: bigint;
  fields: Field[];
}

export interface Pages {
  count: number;
  /** Throws if the file does not have it. */
  read(page: number): Buffer;
  close(): void;
}

/** SQLite's default, which all our files have. The header that says so may be the damaged part. */
const pageSize = 4096;
const pageType = { indexInterior: 2, tableInterior: 5, indexLeaf: 10, tableLeaf: 13 };
const [logHeader, frameHeader] = [32, 24];

function readAt(descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  if (readSync(descriptor, bytes, 0, length, position) < length) throw new RangeError("The file is cut off.");
  return bytes;
}

/** By page, where the write-ahead log has its newest committed version. */
function committedIn(log: number): Map<number, number> {
  const [committed, pending] = [new Map<number, number>(), new Map<number, number>()];
  const { size } = fstatSync(log);
  const salt = attempt(() => readAt(log, 16, 8));
  for (let at = logHeader; at + frameHeader + pageSize <= size; at += frameHeader + pageSize) {
    const frame = readAt(log, at, frameHeader);
    if (!salt?.equals(frame.subarray(8, 16))) continue;
    pending.set(frame.readUInt32BE(0), at + frameHeader);
    if (!frame.readUInt32BE(4)) continue;
    for (const [page, position] of pending) committed.set(page, position);
    pending.clear();
  }
  return committed;
}

export function openPages(file: string): Pages {
  const main = openSync(file, "r");
  const log = attempt(() => openSync(`${file}-wal`, "r"));
  const logged = log === undefined ? new Map<number, number>() : committedIn(log);
  return {
    count: Math.floor(fstatSync(main).size / pageSize) + logged.size,
    read(page) {
      if (page < 1) throw new RangeError("Pages count from 1.");
      const position = logged.get(page);
      return log && position ? readAt(log, position, pageSize) : readAt(main, (page - 1) * pageSize, pageSize);
    },
    close() {
      for (const descriptor of [main, log]) if (descriptor !== undefined) closeSync(descriptor);
    },
  };
}

/** Gives the value, and where the next one begins. */
function varint(bytes: Buffer, start: number): [value: number, end: number] {
  let value = 0;
  for (let at = start; at < start + 8; at++) {
    value = value * 128 + (bytes.readUInt8(at) & 127);
    if (bytes.readUInt8(at) < 128) return [value, at + 1];
  }
  throw new RangeError("We store no such number.");
}

/** By serial type, the size of a null, of the six integers, of a float, and of the constants 0 and 1. */
const fixedSizes = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0];

function fieldOf(type: number, bytes: Buffer): Field {
  if (type >= 12) return type % 2 ? bytes.toString() : bytes;
  if (type >= 8) return BigInt(type - 8);
  if (type === 7) return bytes.readDoubleBE();
  if (type === 6) return bytes.readBigInt64BE();
  return type ? BigInt(bytes.readIntBE(0, bytes.length)) : null;
}

function fieldsOf(record: Buffer): Field[] {
  const fields: Field[] = [];
  const [headerEnd, start] = varint(record, 0);
  let body = headerEnd;
  for (let at = start; at < headerEnd; ) {
    const [type, next] = varint(record, at);
    const size = fixedSizes[type] ?? Math.floor((type - 12) / 2);
    fields.push(fieldOf(type, record.subarray(body, body + size)));
    [at, body] = [next, body + size];
  }
  if (body !== record.length) throw new RangeError("The record is damaged.");
  return fields;
}

function rowAt(pages: Pages, page: Buffer, cell: number, hasRowid: boolean): StoredRow {
  const [size, afterSize] = varint(page, cell);
  const [rowid, start] = hasRowid ? varint(page, afterSize) : [undefined, afterSize];
  if (size > pages.count * pageSize) throw new RangeError("The record is damaged.");
  // The format's rule for how much of a long record stays in its page.
  const most = hasRowid ? pageSize - 35 : Math.floor(((pageSize - 12) * 64) / 255) - 23;
  const least = Math.floor(((pageSize - 12) * 32) / 255) - 23;
  const rest = least + ((size - least) % (pageSize - 4));
  const local = size <= most ? size : rest <= most ? rest : least;
  const parts = [page.subarray(start, start + local)];
  for (let left = size - local, link = page.subarray(start + local); left > 0; left -= pageSize - 4) {
    link = pages.read(link.readUInt32BE(0));
    parts.push(link.subarray(4, 4 + left));
  }
  return { rowid: rowid === undefined ? undefined : BigInt(rowid), fields: fieldsOf(Buffer.concat(parts)) };
}

/** One page of a b-tree. */
interface TreePage {
  isTableLeaf: boolean;
  children: number[];
  /** Without those that are damaged. */
  rows(): StoredRow[];
}

/** Undefined if the page is missing, damaged or of another kind. */
export const treePage = (pages: Pages, number: number): TreePage | undefined =>
  attempt(() => {
    const page = pages.read(number);
    const header = number === 1 ? 100 : 0;
    const type = page.readUInt8(header);
    if (!Object.values(pageType).includes(type)) return undefined;
    const [isLeaf, isTableLeaf] = [type >= pageType.indexLeaf, type === pageType.tableLeaf];
    const cells = Array.from({ length: page.readUInt16BE(header + 3) }, (_, index) =>
      page.readUInt16BE(header + (isLeaf ? 8 : 12) + 2 * index),
    );
    return {
      isTableLeaf,
      children: isLeaf ? [] : [...cells, header + 8].map((cell) => page.readUInt32BE(cell)),
      rows: () =>
        type === pageType.tableInterior
          ? []
          : cells.flatMap((cell) => attempt(() => rowAt(pages, page, isLeaf ? cell : cell + 4, isTableLeaf)) ?? []),
    };
  });

/** The pages of a b-tree that can be reached from its root, and whether that is all of them. */
export function treeAt(pages: Pages, root: number): { reached: number[]; isWhole: boolean } {
  const reached = new Set([root]);
  let isWhole = true;
  for (const number of reached) {
    const page = treePage(pages, number);
    isWhole &&= page !== undefined;
    for (const child of page?.children ?? []) reached.add(child);
  }
  return { reached: [...reached], isWhole };
}

/** These still hold rows that were deleted. */
export function freePages(pages: Pages): Set<number> {
  const free = new Set<number>();
  attempt(() => {
    const first = pages.read(1);
    if (first.toString("latin1", 0, 16) !== "SQLite format 3\0") return;
    for (let trunk = first.readUInt32BE(32); trunk && !free.has(trunk); ) {
      const page = pages.read(trunk);
      free.add(trunk);
      for (let index = 0; index < page.readUInt32BE(4); index++) free.add(page.readUInt32BE(8 + 4 * index));
      trunk = page.readUInt32BE(0);
    }
  });
  return free;
}
