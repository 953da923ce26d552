// The statements that a database's client is given, on its line, on its input or in files.

import { posix } from "node:path";
import { lazy } from "../../lib/memo.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { has, valuesOf } from "../../shell/options.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import { isLive } from "./database.ts";
import { commandsBefore, fileText } from "./line.ts";
import type { Scene } from "./rule.ts";
import { lossesIn, lossIn, nameIn, statementsIn } from "./sql.ts";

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
