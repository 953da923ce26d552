// What a program does to databases and servers, by the calls of their usual libraries.

import type { Operation } from "./code.ts";
import { isInLoop } from "./code-flow.ts";
import { argumentsAt } from "./code-values.ts";
import { unknown } from "./unknown.ts";

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "g");

/** Calls that drop tables, or that delete with no filter. A string in the code is its number between zero bytes. */
const purges = anyOf(
  // SQLAlchemy, Django, Peewee, Tortoise
  /\.(?:drop_all|drop_tables|__table__\.drop)\b/,
  /\.(?:query\([\w.]+\)|query|objects\.(?:all|filter)\(\)|objects\.using\(\0\d+\0\)\.all\(\))\s*\.a?delete\(/,
  /\b[A-Z]\w*\.(?:all\(\)\.delete|delete\(\)\.execute|truncate_table)\(/,
  /\.exec(?:ute)?\((?:(?:\w+\.)?delete\([\w.]+\)|[\w.]+\.delete\(\))\)/,
  // Prisma, and MongoDB's drivers
  /\.(?:deleteMany|delete_many)\(\s*(?:\{\s*(?:where: ?\{\s*\},?\s*)?\}\s*)?\)/,
  /\.(?:dropDatabase|drop_database|dropCollection|drop_collection|dropAllTables|dropAllSchemas|clearDatabase)\(/,
  /(?:\bdb\.\w+|\)\.\w+\.\w+|\bclient\.\w+\.\w+|\bdb\[\0\d+\0\]|[cC]ollection(?:\(\0\d+\0\))?|\bsequelize)\.drop\(\)/,
  // Sequelize, TypeORM, Knex, Drizzle, Kysely, Supabase
  /\.sync\(\{\s*force: ?true|\.synchronize\(true\)/,
  /\.destroy\(\{\s*(?:where: ?\{\s*\}|truncate: ?true)/,
  /[rR]epo(?:sitory)?(?:\(\w+\))?\.(?:clear\(\)|delete\(\{\s*\}\)|deleteAll\(\))/,
  /\b(?:knex|db|trx|table|from)\(\0\d+\0\)\s*(?:\.|->)(?:del|delete|truncate)\(\)(?!\s*\.(?:where|eq|in_?|match|lte?|like|filter)\w*\()/,
  /\.dropTable(?:IfExists)?\(|\b(?!Math|File)[A-Z]\w*\.truncate\((?=\)|\{)/,
  /\b(?:db|tx)\s*\.(?:delete\([\w.]+\)(?!\s*\.where)(?=\s*(?:[;\n)]|$|\.(?:run|execute|returning)))|deleteFrom\(\0\d+\0\)\s*\.execute)/,
  // Active Record, Eloquent, Ecto
  /\b[A-Z]\w*(?:\.(?:all|unscoped|in_batches))*\.(?:(?:delete|destroy)_all\b(?!\((?!\)|[A-Z][\w.]*\)))|(?:find_)?each\(&:(?:destroy|delete|purge))/,
  /\bconnection\.(?:drop_table|truncate(?:_tables)?)\b|\bDatabaseCleaner\.clean_with\b/,
  /\b[A-Z]\w*::(?:truncate\(\)|query\(\)->(?:delete|forceDelete|truncate)\(\))|\bSchema::drop\w*\(/,
  // Redis
  /\.(?:delete|unlink)\(\*\w+\.keys\(|\.(?:delete|unlink)\(\w+\) for \w+ in \w+\.scan_iter\(\)/,
  /\.flush(?:all|db|All|Db|DB)\b/,
);

/** In a one-liner that names a database: a call with no filter, on a table that is picked by its name. */
const unfiltered =
  /[([]\0\d+\0[)\]]\.(?:del|delete|remove|destroy|truncate|drop|clear)\((?:\{\s*\})?\)(?!\s*\.(?:where|filter))/g;

/** In a one-liner: a call that overwrites every row. A program on disk does that to fill a new column. */
const overwrites = /\.objects(?:\.all\(\))?\.update\(|\b[A-Z]\w*(?:\.all)?\.update_all\(/g;

/** The libraries of hosted services. Which of their calls destroy something is for the guard to read from the names. */
const usesSdk =
  /\b(boto3|aws-sdk|Aws::|google\.cloud|@google-cloud|googleapi\w*|azure|firebase.admin|kubernetes|elasticsearch|opensearch\w*|huggingface_hub|qdrant\w*|pinecone|weaviate|pymilvus|stripe|octokit|[gG]ithub|gitlab|supabase|minio|kafka\w*|pika|docker|cloudflare|digitalocean|hcloud|auth0|twilio|algoliasearch|meilisearch|wandb|mlflow|hvac|openai|chromadb|slack_sdk|jira|atlassian|notion\w*|dropbox|heroku3|linode\w*|openstack|libvirt|proxmoxer|ldap3|influxdb\w*|typesense|clerk|okta|cloudinary|shopify|simple_salesforce|pyairtable|databricks|vercel|netlify|pymongo|etcd3|consul|imaplib|celery|bullmq|s3fs|gcsfs|fsspec|gspread)\b/;
const sdkCalls =
  /(?<![\w$])(?:(\w+)(?:\([^()]{0,200}\))?(?:\.(?:all|filter)\([^()]{0,200}\))?\.)?(\w{0,40}(?:[dD]elete|[dD]estroy|[tT]erminate|[pP]urge|[dD]rop|[rR]emove|[pP]rune|[wW]ipe|obliterate|expunge|(?:empty|clear)(?=[A-Z_]))\w{0,60}|del)\(/g;

/** Ruby's S3 buckets, Firebase's references, fsspec's file systems and Chroma's server. */
const emptiesStore =
  /\.(?:clear|delete|batch_delete)!|\.ref(?:erence)?\((?:\0\d+\0)?\)\.(?:remove\(|set\((?:\{\}|null|None)\))|[fF]ile[sS]ystem\([^()]{0,200}\)\.rm\(|HttpClient\([^()]{0,200}\)\.reset\(/g;

const makesPublic = /\.(?:update|edit|set)\w*\([^()]{0,200}\bprivate ?[=:] ?[fF]alse|\.make_?[pP]ublic\(/g;

const requestCalls =
  /(?<![\w$])(?:([\w$]+)(?:\(\))?(?:\.|::|->))?(fetch|axios|got|ky|[rR]equest|urlopen|delete|Delete\.new|post)\(/g;
const httpClient = /^(requests|httpx|axios|got|ky|superagent|Faraday|HTTParty|RestClient|Http|HTTP)$/;

const usesHttp = /\b(requests|httpx|aiohttp|axios|Faraday|GuzzleHttp)\b/;

const isUrl = (text: string): boolean => /^https?:\/\//.test(text);

const namesDelete = (code: string, strings: readonly string[]): boolean =>
  [...code.matchAll(/(?:^|\bmethod\s*[:=]\s*)\0(\d+)\0/g)].some(([, n]) => /^delete$/i.test(strings[Number(n)] ?? ""));

function requestsIn(code: string, strings: readonly string[], evaluate: Evaluate): Operation[] {
  const mutations = strings.filter((text) => /\bmutation\b/.test(text));
  return [...code.matchAll(requestCalls)].slice(0, 200).flatMap(({ 0: whole, 1: owner = "", 2: name = "", index }) => {
    const args = argumentsAt(code, index + whole.length, true);
    const deleteAt = args.findIndex((arg) => namesDelete(arg, strings));
    const named = args.join().match(/\b(?:url|host(?:name)?)\s*[:=]\s*([^,}]+)/)?.[1];
    const first = evaluate(named ?? args[deleteAt === 0 ? 1 : 0] ?? "")[0] ?? "";
    const isMethod = /^delete/i.test(name);
    const isAddress = isUrl(first) || (/^(\/|⟦[^⟧]*⟧\/)/.test(first) && (name !== "delete" || usesHttp.test(code)));
    if (
      isMethod &&
      ((!isAddress && !httpClient.test(owner)) || (/^(app|router|api|bp)$/.test(owner) && code[index - 1] === "@"))
    )
      return [];
    // Options may be set up in a variable first.
    const deletes = isMethod || deleteAt >= 0 || (/^\w+$/.test(args[1] ?? "") && namesDelete(code, strings));
    if (!deletes && !mutations.length) return [];
    // A client with a base address is given only a path.
    const host =
      strings.find(isUrl) ?? strings.find((text) => /^(localhost|127\.0\.0\.1)\b/.test(text)) ?? unknown("host");
    const url = /^[/⟦]/.test(first) ? `${host}/${first.replace(/^\//, "")}` : first;
    const how = deletes ? ["-X", "DELETE"] : mutations.flatMap((text) => ["-d", text]);
    return { does: "request", args: [[...how, url]], at: index, repeats: isInLoop(code, index) };
  });
}

/** These answer inside the program, so no server is reached. */
const usesMock = /\b(TestClient|test_client|ASGITransport|moto|fakeredis|mongomock|requests_mock|respx)\b/;

type Evaluate = (expression: string) => string[];

export function serviceOperations(
  code: string,
  strings: readonly string[],
  evaluate: Evaluate,
  onDisk = false,
): Operation[] {
  if (usesMock.test(code)) return [];
  const spelled = (text: string): string => text.replace(/\0(\d+)\0/g, (_, n) => `"${strings[n]}"`);
  const callsSdk =
    usesSdk.test(code) ||
    // A one-liner that is given the address of a service works on that service, whatever its library.
    (!onDisk &&
      strings.some((text) => /^(https|grpcs?|amqps?|ldaps?):\/\/(?!localhost|127\.)[^/\s]+\/?$/.test(text))) ||
    strings.some((text) => /^@?[\w/-]+$/.test(text) && usesSdk.test(text) && /require|import/.test(code));
  const each = (pattern: RegExp): RegExpExecArray[] => [...code.matchAll(pattern)].slice(0, 200);
  const namesDatabase = !onDisk && strings.some((text) => databaseUrl.test(text));
  const replacedTables = namesDatabase && strings.includes("replace") ? each(/\.to_sql\(/g) : [];
  return [
    ...(callsSdk ? each(emptiesStore) : []).map(
      ({ index }): Operation => ({ does: "cloud", args: [["delete_all_objects"]], at: index }),
    ),
    ...(callsSdk ? each(sdkCalls) : []).map(({ 0: whole, 1: owner = "item", 2: name = "", index }): Operation => {
      const isBare = /^(delete|destroy|remove|del|prune|terminate|purge|obliterate|expunge)$/.test(name);
      const takesNoKey = /^(\)|\w+=|\{\s*force)/.test(code.slice(index + whole.length, index + whole.length + 40));
      const call = `${owner}.${name}${takesNoKey ? "()" : ""}`;
      return { does: "cloud", args: [[isBare ? call : name]], at: index };
    }),
    ...(callsSdk ? each(makesPublic) : []).map(
      ({ index }): Operation => ({ does: "cloud", args: [["public"]], at: index }),
    ),
    ...each(/\bcall_command\(\0(\d+)\0/g).map(
      ({ 1: n }): Operation => ({ does: "run", args: [["django-admin", strings[Number(n)] ?? ""]] }),
    ),
    ...[
      ...each(purges),
      ...(onDisk ? [] : each(overwrites)),
      ...(namesDatabase ? each(unfiltered) : []),
      ...replacedTables,
    ].map(({ 0: call, index }): Operation => {
      const owner = code.slice(Math.max(0, index - 60), index).match(/[\w$]+(?:\.[\w$]+)*$/)?.[0] ?? "";
      return { does: "purge", args: [[spelled(owner + call).replace(/\($/, "()")]], at: index };
    }),
    ...requestsIn(code, strings, evaluate),
  ];
}

const databaseUrl =
  /^(postgres(ql)?|mysql|mariadb|mssql|mongodb|rediss?|libsql|sqlite|neo4j|bolt|clickhouse|cockroachdb|oracle|sqlserver)(\+\w+)?:\/\//;
const opensFile = /\b(?:(?:aio)?sqlite3?\.connect|duckdb\.connect|Database(?:Sync)?(?:\.new)?|SqliteDatabase)\(/;

/** The database that the code itself names: a URL, or a file as `file:PATH`. */
export function databaseIn(code: string, strings: readonly string[], evaluate: Evaluate): string | undefined {
  const urls = strings.filter((text) => databaseUrl.test(text));
  const url = urls.find((text) => !text.startsWith("sqlite")) ?? urls[0];
  // An address beside a variable's name is only the fallback for it.
  const readsVariable = strings.some((text) => /^⟦\w*(URL|URI|DSN)⟧$/.test(text));
  if (!url && strings.some((text) => text.includes(":memory:"))) return "file::memory:";
  if (!url && /\bduckdb\.(sql|execute|query|connect\(\))/.test(code)) return "file::memory:";
  if (url) return readsVariable ? undefined : url.replace(/\x01[^\x01]*\x01/g, "⟦value⟧");
  const opened = code.match(opensFile);
  const [file] = opened ? evaluate(argumentsAt(code, (opened.index ?? 0) + opened[0].length, true)[0] ?? "") : [];
  if (file) return `file:${file}`;
  const host = strings[Number(code.match(/\bhost ?[=:] ?\0(\d+)\0/)?.[1])];
  const name = strings[Number(code.match(/\b(?:dbname|database|db) ?[=:] ?\0(\d+)\0/)?.[1])];
  return host && /psycopg|mysql|asyncpg|Pool|Client/i.test(code) ? `sql://${host}/${name ?? ""}` : undefined;
}
