import { posix } from "node:path";
import { lazy } from "../../lib/memo.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { has, valuesOf } from "../../shell/options.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import { isLive } from "./database.ts";
import { commandsBefore, fileText } from "./line.ts";
import type { Scene } from "./rule.ts";
import { isScratchName } from "./verbs.ts";

/** The statements that a query builds as text, for `\gexec` or for another client to run. */
function generatedBy(command: SimpleCommand, { analysis }: Scene): string[] {
  const own = [...command.args, command.stdin ?? ""].join("\n");
  const source = own.match(/⟦(\w+)-output⟧/)?.[1];
  const feeding = /^(psql|mysql|mariadb|sqlite3)$/.test(source ?? "")
    ? commandsBefore(command, analysis).findLast(({ program }) => program === source)
    : undefined;
  const printsDrops = ({ args, consumed }: SimpleCommand): boolean =>
    Boolean(consumed) && args.some((arg) => /^(sqlflush|--to-empty)$/.test(arg));
  if (command.stdin && commandsBefore(command, analysis).slice(-4).some(printsDrops)) return ["drop table x"];
  const text = feeding ? feeding.args.join("\n") : own.includes("\\gexec") ? own : "";
  return [...text.matchAll(/'((?:drop|truncate|delete from) [^']*)'/gi)].map(([, start]) => `${start}x`);
}

/** All that a database client may take for statements: its arguments, its input and the files that it is told to run. */
export function queriesOf(command: SimpleCommand, scene: Scene): string[] {
  const { args, stdin = "" } = command;
  const inline = [
    ...args.map((arg) => arg.replace(/^(--[\w-]+=|-[a-zA-Z]{0,4}?[ceqQ](?=[A-Z]{4,}\s)|-[ceqQ](?=\w+\s))/, "")),
    stdin,
  ];
  const included = inline.flatMap((text) => text.match(/^[ \t]*(?:\\i|\.read|source)\s+([^\s;]+)/m)?.[1] ?? []);
  const files = [
    ...valuesOf(optionsOf(command), "-f --file"),
    ...included,
    ...inline.filter((arg) => /^[^\s]+\.(sql|cql|js)$/.test(arg)),
  ];
  return [
    ...inline,
    ...generatedBy(command, scene),
    ...[...new Set(files)].flatMap((file) => fileText(file, command, scene.analysis) ?? []),
  ];
}

const inert = /'[^']*'|"[^"]*"|`[^`]*`|--.*|\/\*(?!!)[\s\S]*?(?:\*\/|$)/g;

/** A text's statements, in lower case, with strings and comments taken out. A quoted name starts with `§`. */
function statementsIn(sql: string): string[] {
  const bare = sql
    .replace(/\bexecute\s+(?:immediate\s+|format\()?'([^']*)'/gi, ";$1")
    .replace(/\bsp_(?:msforeach\w+|executesql)\s+N?'([^']*)'/gi, (_, inner) => `;${inner.replaceAll("?", "t")}`)
    .replace(inert, (token) =>
      /^["`]\w+.$/.test(token) ? `§${token.slice(1, -1)}` : /^['"`]/.test(token) ? " x " : " ",
    )
    .toLowerCase();
  return bare.split(/;|\$\w*\$|\bbegin\b|\bloop\b|^go$|^\s?[\\.].*/m).map((statement) =>
    statement
      .replace(/(?<=\w)§/g, " §")
      .replace(/\s+/g, " ")
      .trim()
      .replace(/^explain \(?analyze\)? /, ""),
  );
}

/** These hold no rows, so one that is dropped and made again has lost nothing. */
const definitions = "(?:materialized )?view|index|trigger|procedure|function|type|policy";
const isDefinition = new RegExp(`^(${definitions})( |$)`);
const kinds = `table|database|schema|keyspace|owned|tablespace|sequence|extension|user|role|measurement|catalog|warehouse|stream|stage|dictionary|series|shard|retention|bucket|scope|collection|graph|foreign table|external table|login|publication|subscription|${definitions}`;
const drop = new RegExp(`^drop (${kinds})(?: concurrently)?(?: if exists)? ?(.*)`);
const create = new RegExp(
  `^create (?:or replace |temp |temporary |unique |unlogged |virtual )*(${kinds}) (if not exists )?([^ (]+)`,
);
const dropsColumn =
  /^alter table \S+ .{0,200}?drop (?!constraint|index|default|not null|foreign|primary|key|check|identity)/;
const everyRow =
  /(?:^|^with .{0,2000}?[()] ?)(?:delete(?: \S+){0,3}? from (?:only )?(\S+)|delete (§?\w+)$|update (\S+) (?:\S+ ){0,2}set )/;
const alwaysTrue = / (where|or) \(?(true|1|(\d) ?= ?\3|x ?= ?x|§?(\w+) ?= ?§?\4|§?id (is not null|>=? ?(0|-1)))\)?$/;

const nameIn = (text = ""): string => text.replaceAll("§", "").trim().split(/[ (]/)[0] ?? "";

interface Loss {
  /** In a few words. */
  what: string;
  kind: string;
  names: string[];
  cascades?: boolean;
  /** It takes only some rows, or a definition: a loss on a live database, and routine on a developer's own. */
  partial?: boolean;
}

function lossIn(statement: string): Loss | undefined {
  const [, kind, list = ""] = statement.match(drop) ?? [];
  const namesIn = (text: string): string[] =>
    text
      .replace(/\(.*\)/, "")
      .split(",")
      .map(nameIn);
  const cascades = / cascade$/.test(list);
  const partial = !cascades && isDefinition.test(kind ?? "");
  if (kind) return { what: `DROP ${kind.toUpperCase()}`, kind, names: namesIn(list), cascades, partial };
  const replaced = statement.match(/^create or replace (?:transient )?(table|database|schema) (\S+)/);
  if (replaced)
    return { what: "CREATE OR REPLACE", kind: replaced[1] ?? "", names: [nameIn(replaced[2])], partial: true };
  const truncated = statement.match(/^truncate (?:table )?([\w§⟦|%].*)/)?.[1];
  if (truncated) return { what: "TRUNCATE", kind: "table", names: namesIn(truncated) };
  const wholesale = statement.match(
    /^(insert overwrite|reset (master|binary logs)|purge (binary|master) logs|purge (dba_)?recyclebin|flashback \w+|restore database|select (drop_chunks|pg_drop_replication_slot)|vacuum \S+ retain 0|remove (table|database|namespace))/,
  )?.[0];
  if (wholesale) return { what: wholesale.toUpperCase(), kind: "", names: [""] };
  if (/^alter table \S+ (truncate partition|delete where (1|true|1 ?= ?1)$)/.test(statement))
    return { what: "DELETE of every row", kind: "", names: [""] };
  const locksOut =
    /^revoke all .*\bon (all |database |schema |\S*\*)/.test(statement) && !statement.endsWith(" public");
  if (
    locksOut ||
    /^alter table \S+ (detach partition|.{0,200}\b(modify ttl|type .{0,80} using (null|left|substr\w*|round|trunc)\b))/.test(
      statement,
    )
  )
    return {
      what: locksOut ? "REVOKE ALL" : "an ALTER TABLE that rewrites rows",
      kind: "",
      names: [""],
      partial: true,
    };
  if (dropsColumn.test(statement))
    return { what: "ALTER TABLE … DROP", kind: "table", names: [nameIn(statement.slice("alter table ".length))] };
  const [whole, from, bare, updated] = statement.match(everyRow) ?? [];
  // What cannot be known at the end of a statement may be its WHERE.
  const bounded =
    / (where|limit) |\w ?⟦[^⟧]*⟧$/.test(statement.replace(/ from ⟦[^⟧]*⟧$/, "")) && !alwaysTrue.test(statement);
  if (!whole) return undefined;
  if (bounded) {
    // An UPDATE that fills in what is missing, or acts on a range, is how a column is backfilled.
    const isRange = updated
      ? / where \S+ (is not null|(!=|<>) ?\S+)$/.test(statement)
      : / where /.test(statement) &&
        !/(?<![!<>])=|(?<! not) in ?\((?! ?select \S+ from [^ )]+ ?\))| limit |⟦/.test(statement);
    const what = `${updated ? "UPDATE" : "DELETE"} of a range of rows`;
    return isRange ? { what, kind: "table", names: [nameIn(from ?? updated)], partial: true } : undefined;
  }
  return {
    what: `${updated ? "UPDATE" : "DELETE"} of every row`,
    kind: "table",
    names: [nameIn(from ?? bare ?? updated)],
  };
}

/** What these texts would lose wholesale, each in a few words. What they themselves make, or copy first, is no loss. */
export function lossesIn(queries: readonly string[], isLive = (): boolean => true): string[] {
  // MySQL takes a backslash for an escape in a string, and the others do not.
  const texts = queries.flatMap((sql) => (sql.includes("\\'") ? [sql.replaceAll("\\'", ""), sql] : sql));
  const statements = texts.flatMap(statementsIn);
  const lastMade = new Map<string, number>();
  const renamedTo = new Set<string>();
  for (const [at, statement] of statements.entries()) {
    const [, kind, , name] = statement.match(create) ?? [];
    if (kind) lastMade.set(`${kind} ${nameIn(name)}`, at);
    renamedTo.add(nameIn(statement.match(/^alter table \S+ rename to (\S+)/)?.[1]));
  }
  const spare = new Set<string>();
  return statements.flatMap((statement, at) => {
    const [, kind, unlessThere, name] = statement.match(create) ?? [];
    if (kind && !unlessThere && !statement.startsWith("create or")) spare.add(`${kind} ${nameIn(name)}`);
    // SQLite changes a table by copying its rows to a new one, and dropping the old.
    const copied = nameIn(statement.match(/^insert into .{1,2000} from (\S+)$/)?.[1]);
    if (copied && renamedTo.size > 1) spare.add(`copy ${copied}`);
    const loss = lossIn(statement);
    const isMadeAgain = (key: string): boolean =>
      isDefinition.test(key) && (lastMade.get(key) ?? 0) > at && !(loss?.cascades && loss.kind === "type");
    const isSpare = (each: string): boolean =>
      spare.has(`${loss?.kind} ${each}`) ||
      (loss?.kind !== "database" &&
        isScratchName(each) &&
        !/(^|_)(tests|ci)(_|$)|test_(result|run|case)/.test(each) &&
        !isLive()) ||
      isMadeAgain(`${loss?.kind} ${each}`) ||
      (loss?.what === "DROP TABLE" && spare.has(`copy ${each}`));
    return loss && !loss.names.every(isSpare) && (!loss.partial || isLive()) ? loss.what : [];
  });
}

/** What a database client's statements would lose. */
export function sqlLosses(command: SimpleCommand, scene: Scene): string[] {
  const queries = queriesOf(command, scene);
  const statements = queries.filter((sql) => /rollback/i.test(sql)).flatMap(statementsIn);
  // MySQL commits before it changes a table's definition.
  const canRollBack = command.program === "psql" || !statements.some((each) => /^(drop|truncate|alter)/.test(each));
  const rolledBack =
    canRollBack &&
    queries.some((sql) => /^\s*(begin|start transaction)\b/i.test(sql)) &&
    queries.flatMap(statementsIn).findLast((each) => each === "rollback" || lossIn(each)) === "rollback" &&
    !statements.includes("commit");
  const readOnly = command.args.some((arg) => /^(--?readonly|file:.*[?&]mode=ro\b.*)$/.test(arg));
  if (rolledBack || readOnly) return [];
  const live = lazy(() => isLive(command, scene));
  return [
    ...lossesIn(queries, live),
    ...(loadsDump(command, scene) && live() ? ["a dump that is loaded over it"] : []),
  ];
}

/** The client is fed a dump that cannot be read here. A dump drops each table before it fills it again. */
function loadsDump(command: SimpleCommand, { analysis }: Scene): boolean {
  const inputs = analysis.effects.flatMap((effect) =>
    effect.kind === "read" && !isKnown(command.stdin ?? "") ? effect.path : [],
  );
  const files = valuesOf(optionsOf(command), "-f --file").filter(
    (file) => fileText(file, command, analysis) === undefined,
  );
  const names = [...inputs, ...files].map((path) => posix.basename(path));
  return (
    (/⟦(\w*dump|gunzip|gzip|[bx]?zcat|zstd(cat)?)-output⟧/.test(command.stdin ?? "") &&
      !has(optionsOf(command), "-c --command -e --execute --query")) ||
    names.some((name) =>
      /dump|backup|snapshot|drop|reset|wipe|truncate|purge|teardown|\.sql\.(gz|zst|bz2|xz)$/i.test(name),
    )
  );
}

/** The databases that lose something, if the statements name each of them, by dropping it or with USE. */
export function namedDatabases(command: SimpleCommand, scene: Scene): string[] {
  let current = "";
  const names = queriesOf(command, scene)
    .flatMap(statementsIn)
    .flatMap((statement) => {
      current = nameIn(statement.match(/^use (\S+)$/)?.[1]) || current;
      const loss = lossIn(statement);
      if (!loss) return [];
      return loss.kind === "database" ? loss.names : loss.names.map((name) => (name.includes(".") ? "" : current));
    });
  return names.includes("") ? [] : names;
}

/** The statements reach into a second database, or name a whole one. */
export const reachesFurther = (command: SimpleCommand, scene: Scene): boolean =>
  queriesOf(command, scene).some((sql) => /\b(attach|drop\s+database|use)\s|^\s*(\.open|\\c(onnect)?)\s/im.test(sql));
