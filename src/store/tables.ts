import type { Kysely } from "kysely";
import type { Dirs } from "../lib/dirs.ts";
import { lazy } from "../lib/memo.ts";

export type Engine = "sqlite" | "postgres";

export type Migration<Schema> = (db: Kysely<Schema>, engine: Engine) => Promise<unknown>;

/** The tables of one owner, and how they came to be. */
export interface Tables<Schema> {
  owner: string;
  /** The version is the count of these. Append only: a released migration never changes. */
  migrations: readonly Migration<Schema>[];
}

const local = lazy(() => {
  // libsql finds its binary through a diagnostic report, which would look up the name of each open socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  return import("./local.ts");
});

/** This user's database, with these tables brought up to date. SQLite is loaded on the first call. */
export const openTables = async <Schema>(dirs: Dirs, tables: Tables<Schema>): Promise<Kysely<Schema>> =>
  (await local()).openLocal(dirs, tables);
