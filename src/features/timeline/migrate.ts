import { readFileSync } from "node:fs";
import { appendFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { readJson, statOf } from "../../lib/fs/files.ts";
import { resolvePath, slashed } from "../../lib/paths.ts";
import { limits } from "./limits.ts";
import { copyToDraft } from "./scan/large.ts";
import { draftFile, pack, putDraft, putPacked } from "./store/content.ts";
import { addToCounter, counter, dayOfUse, oldSnapshotsDir, type Store } from "./store/database.ts";
import { absent, encode, type Stored } from "./store/version.ts";

// Format 1 was a folder for each snapshot: snapshot.json, entries.json, and each file's content under its entry's index.

const header = z.object({
  version: z.literal(1),
  at: z.number(),
  root: z.string(),
  label: z.string(),
  series: z.string().optional(),
});

const entry = z.discriminatedUnion("kind", [
  z.object({ path: z.string(), kind: z.literal("file"), mode: z.number(), size: z.number() }),
  z.object({ path: z.string(), kind: z.literal("folder"), mode: z.number() }),
  z.object({ path: z.string(), kind: z.literal("link"), target: z.string() }),
  z.object({ path: z.string(), kind: z.literal("absent") }),
]);

/** A copy that is missing or cut off gets a hash that no content has, and `undo` then calls the snapshot damaged. */
const lostHash = "0".repeat(40);

async function takeFile(store: Store, copy: string, size: number): Promise<string> {
  if (statOf(copy)?.size !== size) return lostHash;
  if (size <= limits.smallFile) {
    const packed = pack(store, readFileSync(copy));
    putPacked(store, packed);
    return packed.hash;
  }
  const draft = draftFile(store);
  try {
    const hash = (await copyToDraft(copy, size, draft)) ?? lostHash;
    if (hash === lostHash) return hash;
    // The old copy is about to go, so the new one must be on the disk.
    await appendFile(draft, "", { flush: true });
    store.write(() => putDraft(store, draft, hash, size));
    return hash;
  } finally {
    await rm(draft, { force: true });
  }
}

/** The folder goes only once its step is on the disk. One that cannot be read stays where it is. */
export async function migrateSnapshot(store: Store, id: number): Promise<void> {
  const folder = join(oldSnapshotsDir(store.dirs), String(id));
  const head = header.safeParse(readJson(join(folder, "snapshot.json"))).data;
  const entries = z.array(entry).safeParse(readJson(join(folder, "entries.json"))).data;
  if (!head || !entries) return;
  const { at, label, series } = head;
  const root = slashed(head.root);
  const isDone = (): unknown =>
    store.value(
      "select 1 from steps where kind = 'snapshot' and root = ? and at = ? and call_key = ?",
      root,
      at,
      `format 1: ${id}`,
    );
  const prunes = counter(store, "prunes");
  const versions: [string, Stored][] = [];
  for (const [index, { path, ...old }] of isDone() ? [] : entries.entries()) {
    const hash = old.kind === "file" ? await takeFile(store, join(folder, String(index)), old.size) : undefined;
    versions.push([
      resolvePath(root, path),
      old.kind === "absent" ? absent : encode(old.kind === "file" ? { ...old, hash } : old),
    ]);
  }
  const migrated = store.write(() => {
    if (isDone()) return true;
    // Content that nothing referred to yet may have been pruned meanwhile.
    if (counter(store, "prunes") !== prunes) return false;
    // An earlier release that still runs may have used an id that a step has taken since.
    const free = store.value("select 1 from steps where id = ?", id) ? undefined : id;
    const sql =
      "insert into steps (id, kind, at, day, root, label, series, call_key) values (cast(? as integer), 'snapshot', ?, ?, ?, ?, ?, ?)";
    const step = store.run(sql, free, at, dayOfUse(store), root, label, series, `format 1: ${id}`);
    for (const [path, version] of versions)
      store.run("insert or replace into snapshot_entries values (?, ?, ?)", step, path, version);
    addToCounter(store, "unlogged", 1);
    return true;
  });
  if (!migrated) return migrateSnapshot(store, id);
  // A checkpoint flushes the database to the disk.
  if (store.value("pragma wal_checkpoint(full)") === 0) await rm(folder, { recursive: true, force: true });
}
