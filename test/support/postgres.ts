import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { randomHex } from "../../src/lib/hash.ts";
import { findProgram } from "../../src/lib/process/programs.ts";
import { freePort } from "./ports.ts";

// Debian keeps the server's programs off the PATH.
const debian = "/usr/lib/postgresql";
const debianFolders = existsSync(debian) ? readdirSync(debian).map((version) => join(debian, version, "bin")) : [];
const initdb = findProgram("initdb", { PATH: [process.env.PATH, ...debianFolders].join(":") });

export const hasPostgres = Boolean(initdb);

/** For the title of a suite, so that a skipped one says why. */
export const onPostgres = hasPostgres ? "PostgreSQL" : "PostgreSQL (skipped: initdb is not installed)";

/** PostgreSQL refuses to run as root. */
function unprivileged() {
  if (process.getuid?.() !== 0) return {};
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

/** A throwaway server on loopback. Call `remove()` when done. */
export async function startPostgres() {
  const user = unprivileged();
  const root = mkdtempSync(join(tmpdir(), "th-pg-"));
  if (user.uid) chownSync(root, user.uid, user.gid);
  const [data, port, password] = [join(root, "data"), await freePort(), randomHex(16)];
  const options = { ...user, cwd: root, env: { LANG: "C.UTF-8" }, stdio: "ignore" };
  writeFileSync(join(root, "password"), password, { mode: 0o644 });
  const flags = ["-D", data, "-U", "hub", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-sync"];
  execFileSync(initdb, flags, { ...options, stdio: "pipe" });

  const urlOf = (database) => `postgres://hub:${password}@127.0.0.1:${port}/${database}`;
  const ask = async (text) => {
    const client = new pg.Client(urlOf("postgres")).on("error", () => {});
    await client.connect();
    await client.query(text).finally(() => client.end());
  };
  let server = null;
  const abandon = () => server?.kill("SIGQUIT");
  process.on("exit", abandon);

  async function start() {
    server = spawn(join(dirname(initdb), "postgres"), ["-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""], options);
    for (let tries = 0; ; tries++) {
      try {
        return await ask("select 1");
      } catch (error) {
        if (tries === 1200 || server.exitCode !== null) throw error;
        await sleep(50);
      }
    }
  }

  /** As a crash would: with no checkpoint, so that the next start recovers from the log. */
  async function stop() {
    if (server?.kill("SIGQUIT")) await once(server, "exit");
    server = null;
  }

  await start();
  return {
    start,
    stop,
    /** The URL of a new, empty database. */
    async database() {
      const name = `hub_${randomHex(4)}`;
      await ask(`create database ${name}`);
      return urlOf(name);
    },
    async remove() {
      await stop();
      process.off("exit", abandon);
      rmSync(root, { recursive: true, force: true });
    },
  };
}
