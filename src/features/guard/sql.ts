import { attempt } from "../../lib/errors.ts";
import { readText, statOf } from "../../lib/fs/files.ts";
import { resolvePath } from "../../lib/paths.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { valuesOf } from "../../shell/options.ts";
import { limits } from "../../shell/scope.ts";
import type { SimpleCommand } from "../../shell/types.ts";

/** All that a database client may take for statements: its arguments, its input and the files that it is told to run. */
export function queriesOf(command: SimpleCommand): string[] {
  const { args, stdin = "", cwd, elsewhere } = command;
  const inline = [
    ...args.map((arg) => arg.replace(/^(--[\w-]+=|-[a-zA-Z]{0,4}?[ceqQ](?=[A-Z]{4,}\s)|-[ceqQ](?=\w+\s))/, "")),
    stdin,
  ];
  const included = inline.flatMap((text) => text.match(/^[ \t]*(?:\\i|\.read|source)\s+([^\s;]+)/m)?.[1] ?? []);
  const files = [
    ...valuesOf(optionsOf(command), "-f --file"),
    ...included,
    ...args.filter((arg) => /^[^\s]+\.(sql|cql|js)$/.test(arg)),
  ];
  const contents = (elsewhere ? [] : files)
    .map((file) => resolvePath(cwd, file))
    .flatMap((path) => {
      const stats = statOf(path);
      return stats?.isFile() && stats.size <= limits.fileBytes ? (attempt(() => readText(path)) ?? []) : [];
    });
  return [...inline, ...contents];
}

const inert = /'[^']*'|"[^"]*"|`[^`]*`|--.*|\/\*(?!!)[\s\S]*?(?:\*\/|$)/g;

/** A text's statements, in lower case, with strings and comments taken out. */
function statementsIn(sql: string): string[] {
  const bare = sql
    .replace(/\bexecute\s+'([^']*)'/gi, ";$1")
    .replace(inert, (token) => (/^['"`]/.test(token) ? " x " : " "))
    .toLowerCase();
  return bare.split(/;|\$\w*\$|\bbegin\b|^go$|^\s?[\\.].*/m).map((statement) =>
    statement
      .replace(/\s+/g, " ")
      .trim()
      .replace(/^explain \(?analyze\)? /, ""),
  );
}

const drops =
  /^(drop (table|database|schema|keyspace|owned|tablespace|(materialized )?view|index|trigger|procedure|function|sequence|type|extension|user|role)|truncate(?= \w)|alter table \S+ .{0,200}?drop (?!constraint|index|default|not null|foreign|primary|key|check|identity)(column|partition)?)/;

function lossIn(statement: string): string | undefined {
  const dropped = statement.match(drops)?.[0];
  if (dropped) return dropped.startsWith("alter") ? "ALTER TABLE … DROP" : dropped.toUpperCase();
  const verb = statement.match(
    /(?:^|^with .{0,2000}?[()] ?)(delete(?= (?:\S+ ){0,3}from | \w+$)|update(?= \S+ (?:\S+ ){0,2}set ))/,
  )?.[1];
  const bounded =
    / (where|limit) /.test(statement) && !/ (where|or) \(?(true|1|(\d) ?= ?\3|x ?= ?x)\)?$/.test(statement);
  return verb && !bounded ? `${verb.toUpperCase()} of every row` : undefined;
}

/** The first statement that would lose data wholesale, in a few words. */
export function destructiveSql(command: SimpleCommand): string | undefined {
  // MySQL takes a backslash for an escape in a string, and the others do not.
  const queries = queriesOf(command).flatMap((sql) => (sql.includes("\\'") ? [sql.replaceAll("\\'", ""), sql] : sql));
  const statements = queries.flatMap(statementsIn);
  const keepsNothing = command.args.some((arg) => /^(:memory:|--?readonly|file:.*[?&]mode=(ro|memory)\b.*)$/.test(arg));
  if (keepsNothing && !statements.some((statement) => statement.startsWith("attach "))) return undefined;
  const rolledBack =
    statements.findLast(Boolean) === "rollback" && !statements.includes("commit") && command.program === "psql";
  return rolledBack ? undefined : statements.map(lossIn).find(Boolean);
}
