// Codex keeps the items of its rollouts in a database too, for its own display.

import { join } from "node:path";
import { sql } from "kysely";
import type { Env } from "../../lib/dirs.ts";
import { listFolder } from "../../lib/fs/files.ts";
import type { SessionFiles } from "../../sdk/feature.ts";
import { openSqlite } from "../../store/sqlite.ts";
import { type Edit, editJson } from "../overwrite.ts";
import { userFolderOf } from "../paths.ts";
import facts from "./facts.ts";
import { rolloutsOf } from "./rollouts.ts";

interface History {
  thread_items: { rowid: number; thread_id: string; item_type: string; item_json: string };
}

async function editHistory(file: string, threads: string[], edit: Edit): Promise<void> {
  const db = await openSqlite<History>(file);
  try {
    await sql`pragma secure_delete = on`.execute(db);
    const items = await db
      .selectFrom("thread_items")
      .select(["rowid", "item_json"])
      .where("thread_id", "in", threads)
      .where("item_type", "in", ["commandExecution", "mcpToolCall", "fileChange"])
      .execute();
    for (const { rowid, item_json: json } of items) {
      const changed = await editJson(json, edit);
      if (changed === json) continue;
      await db
        .updateTable("thread_items")
        .set({ item_json: changed })
        .where("rowid", "=", rowid)
        .where("item_json", "=", json)
        .execute();
    }
    // The log holds each page as it was.
    await sql`pragma wal_checkpoint(truncate)`.execute(db);
  } finally {
    await db.destroy();
  }
}

export async function editRecords(session: SessionFiles, env: Env, edit: Edit): Promise<void> {
  const threads = [
    session.session_id,
    ...rolloutsOf(session).flatMap((file) => file.match(/([\w-]{36})\.jsonl$/)?.[1] ?? []),
  ];
  const folder = env.CODEX_SQLITE_HOME ?? userFolderOf(facts, env);
  for (const name of listFolder(folder))
    if (/^thread_history_\d+\.sqlite$/.test(name)) await editHistory(join(folder, name), threads, edit);
}
