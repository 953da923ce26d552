import { createHash, randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import pg from "pg";

const fixture = join(import.meta.dirname, "../fixtures/format-1");
const recordedAt = 1798890577209;

const parkedSession = "e828a875-ef50-42b9-939d-51ffa859d89c";

// Not the product's own functions: a change in how it names things must fail the test.
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

/** The fixture of format 1, made to fit a sandbox. */
export function releasedState(box) {
  const shift = Date.now() - recordedAt;
  const values = {
    ROOT: box.root,
    PROJECT: sha256(box.project).slice(0, 24),
    FINGERPRINT: sha256(JSON.stringify(["claude", parkedSession, box.project, "Bash", { command: "npm publish" }])),
    LINK_KEY: randomBytes(32).toString("hex"),
  };
  for (const name of ["PHONE", "LAPTOP", "CI", "LEAD", "GONE"]) {
    values[`TOKEN_${name}`] = `thk_${randomBytes(32).toString("hex")}`;
    values[`HASH_${name}`] = sha256(values[`TOKEN_${name}`]);
  }
  const fill = (text) =>
    text.replace(/\b179\d{10}\b/g, (time) => Number(time) + shift).replace(/@([A-Z_]+)@/g, (_, name) => values[name]);
  const read = (name) => fill(readFileSync(join(fixture, name), "utf8"));
  const copy = (from, to) => {
    for (const name of readdirSync(join(fixture, from), { recursive: true }))
      if (statSync(join(fixture, from, name)).isFile()) box.write(join(to, fill(name)), read(join(from, name)), 0o600);
  };
  const loadSqlite = (dump, file) => {
    const database = new Database(file);
    database.exec(read(dump));
    database.close();
  };

  return {
    token: (name) => values[`TOKEN_${name.toUpperCase()}`],
    answers: (name) => JSON.parse(read(`${name}.answers.json`)),

    /** Resolves to the value for `--database`: the given empty PostgreSQL database, or else a SQLite file. */
    async restoreHub(postgresUrl = undefined) {
      if (!postgresUrl) {
        loadSqlite("hub.sqlite.sql", join(box.root, "hub.db"));
        return `sqlite:${join(box.root, "hub.db")}`;
      }
      const client = new pg.Client(postgresUrl);
      await client.connect();
      await client.query(read("hub.postgres.sql")).finally(() => client.end());
      return postgresUrl;
    },

    /** The machine, which is connected to `hub` and has a notice waiting for `webhook`. */
    async restoreMachine({ hub, webhook }) {
      Object.assign(values, { HUB: hub, WEBHOOK: webhook });
      await box.exec("git fast-import --quiet --force && git reset -q --hard", { stdin: read("project.fast-export") });
      copy("state", box.dirs.state);
      copy("user-notes", join(box.dirs.config, "memory"));
      copy("project-notes", join(box.project, ".tenterhook/memory"));
      loadSqlite("local.sql", join(box.dirs.state, "tenterhook.db"));
      const transcripts = join(box.home, ".claude/projects", box.project.replace(/[^a-zA-Z0-9]/g, "-"));
      box.write(join(transcripts, `${parkedSession}.jsonl`), read("transcript.jsonl"));
    },
  };
}
