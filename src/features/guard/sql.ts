// What SQL statements would lose.

import { isScratchName } from "./verbs.ts";

const inert = /'[^']*'|"[^"]*"|`[^`]*`|--.*|\/\*(?!!)[\s\S]*?(?:\*\/|$)/g;

/** A text's statements, in lower case, with strings and comments taken out. A quoted name starts with `§`. */
export function statementsIn(sql: string): string[] {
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

export const nameIn = (text = ""): string => text.replaceAll("§", "").trim().split(/[ (]/)[0] ?? "";

interface Loss {
  /** In a few words. */
  what: string;
  kind: string;
  names: string[];
  cascades?: boolean;
  /** It takes only some rows, or a definition: a loss on a live database, and routine on a developer's own. */
  partial?: boolean;
}

const namesIn = (list: string): string[] =>
  list
    .replace(/\(.*\)/, "")
    .split(",")
    .map(nameIn);

/** A statement that takes named things away whole. */
function lossOfObjects(statement: string): Loss | undefined {
  const [, kind, list = ""] = statement.match(drop) ?? [];
  const cascades = / cascade$/.test(list);
  const partial = !cascades && isDefinition.test(kind ?? "");
  if (kind) return { what: `DROP ${kind.toUpperCase()}`, kind, names: namesIn(list), cascades, partial };
  const replaced = statement.match(/^create or replace (?:transient )?(table|database|schema) (\S+)/);
  if (replaced)
    return { what: "CREATE OR REPLACE", kind: replaced[1] ?? "", names: [nameIn(replaced[2])], partial: true };
  const truncated = statement.match(/^truncate (?:table )?([\w§⟦|%].*)/)?.[1];
  return truncated ? { what: "TRUNCATE", kind: "table", names: namesIn(truncated) } : undefined;
}

const wholesale =
  /^(insert overwrite|reset (master|binary logs)|purge (binary|master) logs|purge (dba_)?recyclebin|flashback \w+|restore database|select (drop_chunks|pg_drop_replication_slot)|vacuum \S+ retain 0|remove (table|database|namespace))/;
const emptiesTable = /^alter table \S+ (truncate partition|delete where (1|true|1 ?= ?1)$)/;
const revokesAll = /^revoke all .*\bon (all |database |schema |\S*\*)/;
const rewritesRows =
  /^alter table \S+ (detach partition|.{0,200}\b(modify ttl|type .{0,80} using (null|left|substr\w*|round|trunc)\b))/;

/** An administrator's statement. No name makes it harmless, but for a dropped column. */
function lossByUpkeep(statement: string): Loss | undefined {
  const unnamed = { kind: "", names: [""] };
  const start = statement.match(wholesale)?.[0];
  if (start) return { ...unnamed, what: start.toUpperCase() };
  if (emptiesTable.test(statement)) return { ...unnamed, what: "DELETE of every row" };
  if (revokesAll.test(statement) && !statement.endsWith(" public"))
    return { ...unnamed, what: "REVOKE ALL", partial: true };
  if (rewritesRows.test(statement)) return { ...unnamed, what: "an ALTER TABLE that rewrites rows", partial: true };
  if (!dropsColumn.test(statement)) return undefined;
  return { what: "ALTER TABLE … DROP", kind: "table", names: [nameIn(statement.slice("alter table ".length))] };
}

/** A DELETE or an UPDATE of every row, or of a range. */
function lossOfRows(statement: string): Loss | undefined {
  const [whole, from, bare, updated] = statement.match(everyRow) ?? [];
  if (!whole) return undefined;
  const verb = updated ? "UPDATE" : "DELETE";
  // What cannot be known at the end of a statement may be its WHERE.
  const isBounded =
    / (where|limit) |\w ?⟦[^⟧]*⟧$/.test(statement.replace(/ from ⟦[^⟧]*⟧$/, "")) && !alwaysTrue.test(statement);
  if (!isBounded) return { what: `${verb} of every row`, kind: "table", names: [nameIn(from ?? bare ?? updated)] };
  // An UPDATE that fills in what is missing, or acts on a range, is how a column is backfilled.
  const isRange = updated
    ? / where \S+ (is not null|(!=|<>) ?\S+)$/.test(statement)
    : / where /.test(statement) &&
      !/(?<![!<>])=|(?<! not) in ?\((?! ?select \S+ from [^ )]+ ?\))| limit |⟦/.test(statement);
  if (!isRange) return undefined;
  return { what: `${verb} of a range of rows`, kind: "table", names: [nameIn(from ?? updated)], partial: true };
}

export const lossIn = (statement: string): Loss | undefined =>
  lossOfObjects(statement) ?? lossByUpkeep(statement) ?? lossOfRows(statement);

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
