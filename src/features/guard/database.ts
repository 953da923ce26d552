// Which database a command works on, and whether losing its data is worth a question.

import { posix } from "node:path";
import { attempt } from "../../lib/errors.ts";
import { readText, statOf } from "../../lib/fs/files.ts";
import { resolvePath } from "../../lib/paths.ts";
import { settingsIn } from "../../lib/secrets/settings.ts";
import { entriesOf } from "../../shell/glob.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { lastValue, setOf } from "../../shell/options.ts";
import { limits } from "../../shell/scope.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { isKnown, unknown } from "../../shell/unknown.ts";
import { commandsBefore, isOnThisMachine, isThisMachine } from "./line.ts";
import { inProject, real, shown, tempAround } from "./places.ts";
import type { Particulars, Scene } from "./rule.ts";
import { isScratchName, namesProduction } from "./verbs.ts";

type Database = { file: string } | { host: string; name: string };

/** `source` is the variable or the file that names it. */
type Found = Database & { source?: string };

function fromUrl(url: string, folder: string): Database | undefined {
  const file = url.match(/^(?:file:(?:\/\/)?|sqlite3?(?:\+\w+)?:(?:\/\/\/?)?)([^?]*)/)?.[1];
  if (file !== undefined)
    return { file: !file || /:memory:|mode=memory/.test(url) ? "" : isKnown(file) ? resolvePath(folder, file) : file };
  // A password may hold any character, so the host is what follows the last `@`.
  const [, host, name = ""] = url.match(/^(?:jdbc:)?[\w+]+:\/\/(?:.*@)?([^/?;@]*)(?:\/([^?;@]*))?[^@]*$/s) ?? [];
  return host === undefined ? undefined : { host, name };
}

const read = (path: string): string =>
  ((statOf(path)?.size ?? 0) <= limits.fileBytes && attempt(() => readText(path))) || "";

const urlNames = {
  mongo: "MONGODB_URI MONGODB_URL MONGO_URI MONGO_URL DATABASE_URL",
  redis: "REDIS_URL",
  sql: "DATABASE_URL DATABASE_URI SQLALCHEMY_DATABASE_URI POSTGRES_URL MYSQL_URL DB_URL MONGODB_URI MONGO_URI MONGO_URL",
};

/** The database that a set of variables names. */
function fromVariables(
  value: (name: string) => string | undefined,
  names: string,
  folder: string,
): Database | undefined {
  const url = [...setOf(names)].map(value).find(Boolean);
  if (url) return fromUrl(url, folder) ?? { host: "", name: isKnown(url) ? "⟦name⟧" : url };
  const host = value("DB_HOST") ?? value("PGHOST") ?? value("POSTGRES_HOST");
  const name = value("DB_DATABASE") ?? value("DB_NAME") ?? value("PGDATABASE") ?? value("POSTGRES_DB") ?? "";
  if (value("DB_CONNECTION") === "sqlite") return { file: resolvePath(folder, name || "database/database.sqlite") };
  return host && names === urlNames.sql ? { host, name } : undefined;
}

/** The database in a framework's own config file. */
function fromConfig(folder: string): Found | undefined {
  const settings = entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? `${entry.name}/settings.py` : []));
  const usual = "prisma/schema.prisma config/database.yml alembic.ini knexfile.js drizzle.config.ts config/dev.exs";
  for (const source of [...setOf(usual), ...settings.slice(0, 50)]) {
    const whole = read(`${folder}/${source}`).replace(/^\s*(#|\/\/).*/gm, "");
    const text = source.endsWith(".yml")
      ? whole.replace(/^(test|production|staging):\n(?:[ \t].*\n|\n)*/gm, "")
      : whole;
    const url = text.match(/\b(?:(?:postgres(?:ql)?|mysql|mongodb|sqlite)(?:\+\w+)?:\/\/|file:)[^\s"']+/)?.[0];
    const host = text.match(/\bhost(?:name)?["']?\s*[:=]\s*["']?([\w.-]+)["',\s]/i)?.[1];
    const file = !/postgres|mysql/i.test(text) && text.match(/[\w./-]+\.(?:sqlite3?|db)(?=["'\s])/)?.[0];
    const base = source.startsWith("prisma/") ? `${folder}/prisma` : folder;
    const found = url
      ? fromUrl(url, base)
      : file
        ? { file: resolvePath(folder, file) }
        : host && /DATABASES|database/.test(text) && { host, name: "" };
    if (found) return { ...found, source };
  }
  return undefined;
}

/** The database that a program of the project would connect to. */
function configured(command: SimpleCommand, scene: Scene, names: string): Found | undefined {
  const { vars, cwd, elsewhere } = command;
  // Prisma takes a relative path from the folder of its schema.
  const besideSchema = (found: Database): Database => {
    const file = "file" in found && found.file.startsWith(`${cwd}/`) && `${cwd}/prisma${found.file.slice(cwd.length)}`;
    return file && statOf(file) ? { file } : found;
  };
  const given = fromVariables((name) => vars[name], names, cwd);
  if (given || elsewhere || !isKnown(cwd)) return given && besideSchema(given);
  const words = [...commandsBefore(command, scene.analysis), command].flatMap(({ args }) => args.slice(0, 20));
  const loaded = words.flatMap((word) => word.match(/(?:^|=)([\w./-]*\.env[\w.-]*)$/)?.[1] ?? []).reverse();
  const inFile = (source: string): Found | undefined => {
    const settings = new Map(settingsIn(read(resolvePath(cwd, source))).map(({ name, value }) => [name, value]));
    const found = fromVariables((name) => settings.get(name), names, cwd);
    return found && { ...besideSchema(found), source };
  };
  const forTests =
    loaded[0] !== undefined && isScratchName(loaded[0]) ? { host: "", name: unknown("test") } : undefined;
  const inherited = fromVariables((name) => scene.env[name], names, cwd);
  return (
    loaded.map(inFile).find(Boolean) ??
    (statOf(resolvePath(cwd, loaded[0] ?? "")) ? undefined : forTests) ??
    (inherited && { ...besideSchema(inherited), source: "the environment" }) ??
    [".env.local", ".env.development", ".env"].map(inFile).find(Boolean) ??
    (names === urlNames.sql ? fromConfig(cwd) : undefined)
  );
}

const fileClients = setOf("sqlite sqlite3 litecli duckdb sqlite-utils");
const serverClients = setOf(
  "psql pgcli mysql mariadb mycli mongo mongosh redis-cli valkey-cli keydb-cli dropdb mysqladmin mariadb-admin pg_restore pgbench",
);
/** These take their database from the project's config. */
const frameworks = setOf(`orm prisma rails rake manage.py django-admin django artisan console alembic flask sequelize
  sequelize-cli typeorm mikro-orm knex drizzle-kit mix diesel sqlx dbmate ace payload medusa`);

function databaseOf(command: SimpleCommand, scene: Scene): Found | undefined {
  const { program, args, cwd, vars, via } = command;
  const options = optionsOf(command);
  if (fileClients.has(program)) {
    const file = options.operands[program === "sqlite-utils" ? 1 : 0] ?? "";
    return fromUrl(file.startsWith("file:") ? file : `file:${file}`, cwd);
  }
  const url = args.map((arg) => arg.match(/^(?:-[\w-]+=)?([\w+:]+:\/\/\S+)$/)?.[1]).find(Boolean);
  if (url) return fromUrl(url, cwd);
  const variable = args.map((arg) => arg.match(/^(?:-[\w-]+=)?⟦(\w+_UR[LI])⟧$/)?.[1]).find(Boolean);
  if (variable) return configured(command, scene, variable) ?? { host: "", name: unknown(variable) };
  if (serverClients.has(program)) {
    const inherited = (name: string): string | undefined =>
      /^(psql|pg|dropdb)/.test(program) ? (vars[name] ?? scene.env[name]) : undefined;
    const host = lastValue(options, "-h --host") ?? inherited("PGHOST") ?? "";
    const name = lastValue(options, "-d --dbname -D --database") ?? options.operands.at(-1) ?? inherited("PGDATABASE");
    return { host, name: /^[\w-]+$/.test(name ?? "") && !program.endsWith("-cli") ? (name ?? "") : "" };
  }
  // SQL that an MCP tool sends has come through no interpreter, and goes to that tool's own server.
  if (!frameworks.has(program) && !(program === "sql" && via.length)) return undefined;
  const kind =
    program === "orm" && /\.flush/.test(args[0] ?? "")
      ? "redis"
      : /drop_?(database|collection)/i.test(args[0] ?? "")
        ? "mongo"
        : "sql";
  return configured(command, scene, urlNames[kind]);
}

/** The environment that a command picks for its framework, such as `test`. */
function environmentOf({ vars, args }: SimpleCommand): string | undefined {
  const settings = [...Object.entries(vars).map((pair) => pair.join("=")), args.join(" ")].join(" ");
  return settings.match(
    /(?:\b(?:RAILS|RACK|MIX|NODE|APP|FLASK)_ENV=|(?:^| )(?:-e|--env|--environment)[ =]|(?:settings|SETTINGS_MODULE)[ =][\w.]*\.(?:settings_)?)(\w+)/,
  )?.[1];
}

/** A database that a test or this line made, or one that is thrown away anyway. */
function isScratch(found: Found | undefined, command: SimpleCommand, scene: Scene): boolean {
  if (found && "file" in found) {
    const path = command.elsewhere ? posix.normalize(found.file) : real(found.file);
    if (!found.file || tempAround(path, scene)) return true;
    if (!command.elsewhere && isScratchName(posix.basename(path)) && !statOf(path)) return true;
  }
  if (!isOnThisMachine(command)) return false;
  if (command.program === "wrangler" && command.args.includes("--local")) return true;
  const server = found && "host" in found ? found : undefined;
  // A name with no dot, such as `db`, is a service of Compose.
  const isNear =
    !server ||
    isThisMachine(server.host.replace(/:\d+$/, "")) ||
    (Boolean(server.source) && !server.host.includes("."));
  if (isNear && isScratchName(command.elsewhere ?? "")) return true;
  const environment = environmentOf(command);
  if (environment?.startsWith("test")) return isNear || server?.source?.startsWith(".env") === true;
  if (command.inTests && !environment?.startsWith("prod")) return isNear || isScratchName(server?.name ?? "");
  const isCreated = (each: SimpleCommand): boolean =>
    each.program === "createdb" && each.args.includes(server?.name ?? "");
  const before = commandsBefore(command, scene.analysis);
  return Boolean(
    server && isNear && (isScratchName(server.name) || (command.program !== "dropdb" && before.some(isCreated))),
  );
}

/** Whether these databases of the command's server are all named as scratch ones, and that server is on this machine. */
export function areScratch(names: readonly string[], command: SimpleCommand, scene: Scene): boolean {
  const server = databaseOf(command, scene);
  return (
    names.length > 0 && server !== undefined && names.every((name) => isScratch({ ...server, name }, command, scene))
  );
}

/** Whether a command works on a database of another machine, or of production. */
export function isLive(command: SimpleCommand, scene: Scene): boolean {
  const found = databaseOf(command, scene);
  const host = found && "host" in found ? found.host.replace(/:\d+$/, "") : "";
  return (
    !isOnThisMachine(command) ||
    /^prod/.test(environmentOf(command) ?? "") ||
    namesProduction(command) ||
    command.via.includes("railway") ||
    command.args.some((arg) => /^--(linked|remote)$/.test(arg)) ||
    /^(heroku|fly|flyctl|railway|bq|turso|pscale|snow|snowsql|aws|gcloud)$/.test(command.program) ||
    (host.includes(".") && !isThisMachine(host))
  );
}

function describe(found: Found | undefined, scene: Scene): string {
  if (!found) return "";
  const where = "file" in found ? shown(found.file, scene) : [found.name, found.host].filter(Boolean).join(" on ");
  return where && isKnown(where) ? ` in ${where}${found.source ? ` (from ${found.source})` : ""}` : "";
}

/**
 * The particulars of a loss of data, with the database's name. False if it is a scratch database, or a file of the
 * project, which is saved first.
 */
export function dataLoss(losses: readonly string[], command: SimpleCommand, scene: Scene): Particulars {
  if (!losses.length) return undefined;
  const picksOther = /^(prod|stag)/.test(environmentOf(command) ?? "");
  const named = databaseOf(command, scene);
  const found = picksOther && named?.source && !/prod|stag|environment/.test(named.source) ? undefined : named;
  // Railway gives the command a hosted database, whatever the project's files name.
  if (command.via.includes("railway")) return losses[0];
  if (isScratch(found, command, scene)) return false;
  const file = found && "file" in found && !command.elsewhere && real(found.file);
  if (file && inProject(file, scene) && statOf(file)?.isFile()) {
    scene.atStake.push(file);
    return false;
  }
  // The line has picked a new file for the framework to make.
  if (file && command.vars.DATABASE_URL && frameworks.has(command.program) && inProject(file, scene) && !statOf(file))
    return false;
  const kinds = [...new Set(losses)];
  const particulars = kinds.slice(0, 3).join(", ") + describe(found, scene);
  const isOneTarget = found && describe(found, scene) && command.program === "orm";
  return isOneTarget ? { particulars, target: JSON.stringify([found, kinds]) } : particulars;
}
