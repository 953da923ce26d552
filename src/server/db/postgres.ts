import { Kysely, PostgresDialect } from "kysely";
import pg from "pg";

const connectMs = 5000;
const retryMs = 250;

const settings = (url: string): pg.ClientConfig => ({
  connectionString: url,
  connectionTimeoutMillis: connectMs,
  keepAlive: true,
  keepAliveInitialDelayMillis: 10_000,
  application_name: "tenterhook",
  // Times and counts are bigints, which pg gives as strings. Ours fit a number.
  types: { getTypeParser: (id: number) => (id === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(id)) },
});

/** A pool that outlives a restart of the server: a broken connection fails its query and is replaced. */
export function openPostgres<Schema>(url: string): Kysely<Schema> {
  const pool = new pg.Pool({ ...settings(url), max: 10, query_timeout: 60_000 });
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  return new Kysely<Schema>({ dialect: new PostgresDialect({ pool }) });
}

/** Listens on a channel until `signal` aborts. `heard()` comes with no payload after each connect: any may have been missed. */
export function listen(url: string, channel: string, heard: (payload?: string) => void, signal: AbortSignal): void {
  if (signal.aborted) return;
  const client = new pg.Client(settings(url));
  const end = (): void => void client.end().catch(() => {});
  signal.addEventListener("abort", end);
  client
    .on("notification", ({ payload }) => heard(payload))
    .on("error", end)
    .once("end", () => {
      signal.removeEventListener("abort", end);
      setTimeout(listen, retryMs, url, channel, heard, signal).unref();
    });
  client
    .connect()
    .then(() => client.query(`listen ${client.escapeIdentifier(channel)}`))
    .then(() => heard(), end);
}
