import type { Hash } from "node:crypto";
import { constants, copyFileSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { makePrivateDir, statOf } from "../../../lib/fs/files.ts";
import { crypto, randomHex } from "../../../lib/hash.ts";
import { lazy } from "../../../lib/memo.ts";
import { addToCounter, type Store } from "./database.ts";
import { decode, hashOf, type Stored } from "./version.ts";

/** Bytes that are ready to be stored. */
export interface Packed {
  hash: string;
  /** Absent if the store has them already. */
  data?: Buffer;
  compressed?: boolean;
}

const worthCompressing = 1024;

// Loaded on first use: a list of steps unpacks nothing.
const zlib = lazy((): typeof import("node:zlib") => createRequire(import.meta.url)("node:zlib"));

/** Content is named as git names a blob, so that it can be looked for in a repository. */
export const blobHash = (size: number, algorithm = "sha1"): Hash =>
  crypto().createHash(algorithm).update(`blob ${size}\0`);

export const hashOfBytes = (bytes: Buffer): string => blobHash(bytes.length).update(bytes).digest("hex");

const isKnown = (store: Store, hash: string): boolean =>
  store.value("select 1 from content where hash = ?", hash) !== undefined;

export function pack(store: Store, bytes: Buffer): Packed {
  const hash = hashOfBytes(bytes);
  if (isKnown(store, hash)) return { hash };
  if (bytes.length < worthCompressing) return { hash, data: bytes };
  const options = { params: { [zlib().constants.BROTLI_PARAM_QUALITY]: 0 }, chunkSize: bytes.length };
  const smaller = zlib().brotliCompressSync(bytes, options);
  return smaller.length < bytes.length ? { hash, data: smaller, compressed: true } : { hash, data: bytes };
}

/** Call it in the transaction that first refers to the content. Gives the space that it took. */
export function putPacked(store: Store, { hash, data, compressed }: Packed): number {
  if (data) store.run("insert or ignore into content values (?, ?, ?, ?)", hash, data.length, compressed ? 1 : 0, data);
  return data?.length ?? 0;
}

export const objectsDir = (store: Store): string => join(store.folder, "objects");

export const objectFile = (store: Store, hash: string): string => join(objectsDir(store), hash);

/** A new name beside the stored files. What a killed process leaves under such a name is pruned. */
export function draftFile(store: Store): string {
  makePrivateDir(objectsDir(store));
  return join(objectsDir(store), `draft-${randomHex(8)}`);
}

/** As `putPacked`, for a whole copy under a draft's name. */
export function putDraft(store: Store, draft: string, hash: string, size: number): void {
  if (!isKnown(store, hash)) addToCounter(store, "added", size);
  renameSync(draft, objectFile(store, hash));
  store.run("insert or ignore into content values (?, ?, 0, null)", hash, size);
}

/** Whether a version can be put back. */
export function isKept(store: Store, stored: Stored): boolean {
  const version = decode(stored);
  if (version?.kind !== "file") return version?.kind !== "skipped";
  if (!version.hash) return false;
  const inFile = store.value<number>("select data is null from content where hash = ?", version.hash);
  return inFile ? statOf(objectFile(store, version.hash))?.size === version.size : inFile === 0;
}

interface Inline {
  data: Buffer;
  compressed: number;
}

const inlineRow = (store: Store, hash: string): Inline | undefined =>
  store.row("select data, compressed from content where hash = ? and data is not null", hash);

const unpacked = ({ data, compressed }: Inline): Buffer | undefined =>
  compressed ? attempt(() => zlib().brotliDecompressSync(data)) : Buffer.from(data);

function inlineContent(store: Store, hash: string): Buffer | undefined {
  const row = inlineRow(store, hash);
  return row && unpacked(row);
}

/** As `isKept`, and reads small content: SQLite does not notice damage within a value. What is damaged is dropped. */
export function isIntact(store: Store, stored: Stored): boolean {
  const hash = hashOf(stored);
  const row = hash && inlineRow(store, hash);
  if (!row) return isKept(store, stored);
  const bytes = unpacked(row);
  if (bytes && hashOfBytes(bytes) === hash) return true;
  store.run("delete from content where hash = ?", hash);
  return false;
}

/** A file's bytes, or a link's target. Undefined for anything else, and for what is not kept. */
export function readContent(store: Store, stored: Stored): Buffer | undefined {
  const version = decode(stored);
  if (version?.kind === "link") return Buffer.from(version.target);
  const hash = version?.kind === "file" && version.hash;
  return hash ? (inlineContent(store, hash) ?? attempt(() => readFileSync(objectFile(store, hash)))) : undefined;
}

/** Writes content to a path where nothing is. */
export function writeContent(store: Store, hash: string, file: string | Buffer): void {
  const bytes = inlineContent(store, hash);
  if (bytes) writeFileSync(file, bytes, { flag: "wx", mode: 0o600 });
  else copyFileSync(objectFile(store, hash), file, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
}
