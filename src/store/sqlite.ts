import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import Database from "libsql";
import { memo } from "../lib/memo.ts";

const busyMs = 1500;

/** Hears of each error. It may give another database, for the statement to be tried there. */
export type OnError = (error: unknown, canRetry: boolean) => Promise<Kysely<unknown> | undefined>;

function connect(database: Database.Database, onError: OnError): DatabaseConnection {
  const prepared = memo<Database.Statement>();
  return {
    async executeQuery<R>(query: CompiledQuery): Promise<QueryResult<R>> {
      const { sql, parameters } = query;
      const canRetry = !database.inTransaction && !sql.startsWith("begin");
      try {
        const statement = prepared(sql, "", () => database.prepare(sql));
        // libsql aborts the process on a value that it cannot bind.
        const values = parameters.map((value) => (typeof value === "boolean" ? Number(value) : (value ?? null)));
        if (statement.reader) return { rows: statement.all(values) as R[] };
        const { changes, lastInsertRowid } = statement.run(values);
        return { rows: [], numAffectedRows: BigInt(changes), insertId: BigInt(lastInsertRowid) };
      } catch (error) {
        const other = await onError(error, canRetry);
        if (!other) throw error;
        return other.executeQuery(query as CompiledQuery<R>);
      }
    },
    streamQuery() {
      throw new Error("Page through rows with a limit: the one connection cannot be held for a stream.");
    },
  };
}

/** Kysely's own SQLite driver prepares each query anew, and begins transactions in a way that fails under a second writer. */
function driverFor(database: Database.Database, onError: OnError): Driver {
  const connection = connect(database, onError);
  const exec = async (sql: string): Promise<void> => void (await connection.executeQuery(CompiledQuery.raw(sql)));
  const waiting: (() => void)[] = [];
  let taken = false;
  return {
    init: async () => {},
    async acquireConnection() {
      if (taken) await new Promise<void>((turn) => waiting.push(turn));
      taken = true;
      return connection;
    },
    async releaseConnection() {
      taken = waiting.length > 0;
      waiting.shift()?.();
    },
    beginTransaction: () => exec("begin immediate"),
    commitTransaction: () => exec("commit"),
    rollbackTransaction: async () => (database.inTransaction ? exec("rollback") : undefined),
    destroy: async () => void database.close(),
  };
}

/** Opens a SQLite file in WAL mode, for use by several processes at once. */
export async function openSqlite<Schema>(
  file: string,
  onError: OnError = async () => undefined,
): Promise<Kysely<Schema>> {
  const database = new Database(file);
  database.exec(`pragma busy_timeout = ${busyMs}`);
  // The switch to WAL does not wait for another process that is making it.
  for (let tries = 1; ; tries++) {
    try {
      database.exec("pragma journal_mode = wal; pragma synchronous = normal; pragma secure_delete = fast");
      break;
    } catch (error) {
      if (tries === 20 || !/locked|busy/i.test(String(error))) throw error;
      await new Promise((retry) => setTimeout(retry, 25));
    }
  }
  return new Kysely<Schema>({
    dialect: {
      createAdapter: () => new SqliteAdapter(),
      createDriver: () => driverFor(database, onError),
      createIntrospector: (db) => new SqliteIntrospector(db),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
}
