import Database from "libsql";
import { attempt } from "../lib/errors.ts";
import { type Field, freePages, openPages, type Pages, type StoredRow, treeAt, treePage } from "./pages.ts";

/** A table, as `sqlite_schema` lists it. */
export interface TableSql {
  name: string;
  sql: string;
}

/** Selects a database's own `TableSql`s. */
export const tablesQuery = "select name, sql from sqlite_schema where type = 'table' and name not glob 'sqlite_*'";

interface Column {
  name: string;
  type: string;
  pk: number;
}

interface Layout {
  /** In the order of a row's fields. */
  columns: Column[];
  hasRowid: boolean;
  /** The column that is the rowid. Its field is null. */
  alias?: Column;
}

function layoutOf({ name, sql }: TableSql): Layout {
  const scratch = new Database(":memory:");
  try {
    scratch.prepare(sql).run();
    const columns = scratch.prepare("select name, type, pk from pragma_table_info(?)").all(name) as Column[];
    const key = columns.filter(({ pk }) => pk).sort((a, b) => a.pk - b.pk);
    if (/without rowid\s*$/i.test(sql)) return { columns: [...new Set([...key, ...columns])], hasRowid: false };
    return { columns, hasRowid: true, alias: key.length === 1 && key[0]?.type === "INTEGER" ? key[0] : undefined };
  } finally {
    scratch.close();
  }
}

const schemaLayout: Layout = {
  columns: ["TEXT", "TEXT", "TEXT", "INTEGER", "TEXT"].map((type) => ({ name: "", type, pk: 0 })),
  hasRowid: true,
};

const fitsColumn = (field: Field, { type }: Column): boolean =>
  field === null || (/TEXT/i.test(type) ? typeof field === "string" : !/INT/i.test(type) || typeof field !== "string");

/** A row from before a column was added is shorter than its table. */
const fits = ({ rowid, fields }: StoredRow, { columns, hasRowid }: Layout): boolean =>
  hasRowid === (rowid !== undefined) && fields.every((field, at) => columns[at] && fitsColumn(field, columns[at]));

const fills = (row: StoredRow, layout: Layout): boolean =>
  row.fields.length === layout.columns.length && fits(row, layout);

function* rowsIn(pages: Pages, numbers: Iterable<number>): Generator<StoredRow> {
  for (const number of numbers) yield* treePage(pages, number)?.rows() ?? [];
}

/** The leaves that are in use, and that none of these trees reaches: a page above them is lost. */
function strayLeaves(pages: Pages, trees: readonly { reached: number[] }[]): number[] {
  const known = new Set([...freePages(pages), ...trees.flatMap(({ reached }) => reached)]);
  const all = Array.from({ length: pages.count }, (_, index) => index + 1);
  return all.filter((number) => !known.has(number) && treePage(pages, number)?.isTableLeaf);
}

interface Source {
  name: string;
  layout: Layout;
  reached: number[];
  isWhole: boolean;
}

/** The tables that the file has. One of `wanted` may be among them though the page that listed it is lost. */
function sourcesIn(pages: Pages, wanted: readonly TableSql[]): Source[] {
  const schema = treeAt(pages, 1);
  const sources = new Map<string, Source>();
  for (const row of rowsIn(pages, [...schema.reached, ...(schema.isWhole ? [] : strayLeaves(pages, [schema]))])) {
    if (row.fields[0] !== "table" || !fills(row, schemaLayout)) continue;
    const [, name = "", , root, sql = ""] = row.fields.map(String);
    const layout = !sources.has(name) && attempt(() => layoutOf({ name, sql }));
    if (layout) sources.set(name, { name, layout, ...treeAt(pages, Number(root)) });
  }
  for (const table of wanted)
    if (!schema.isWhole && !sources.has(table.name))
      sources.set(table.name, { name: table.name, layout: layoutOf(table), reached: [], isWhole: false });
  return [...sources.values(), { name: "sqlite_schema", layout: schemaLayout, ...schema }];
}

interface Insert {
  sql: string;
  values: Field[];
}

/** `kept` are the columns that the new table has. */
function insertOf({ name, layout }: Source, kept: ReadonlySet<string>, { rowid, fields }: StoredRow): Insert {
  const pairs = layout.columns
    .slice(0, fields.length)
    .flatMap((column, at): [string, Field][] =>
      column !== layout.alias && kept.has(column.name) ? [[`"${column.name}"`, fields[at] ?? null]] : [],
    );
  if (rowid !== undefined) pairs.push(["rowid", rowid]);
  return {
    sql: `insert or ignore into "${name}" (${pairs.map(([column]) => column)}) values (${pairs.map(() => "?")})`,
    values: pairs.map(([, value]) => value),
  };
}

/** The statements that put into new, empty tables all that can be read of them from a damaged file. */
export function* salvage(file: string, tables: readonly TableSql[]): Generator<Insert> {
  const pages = attempt(() => openPages(file));
  if (!pages) return;
  try {
    const sources = sourcesIn(pages, tables);
    const kept = new Map(tables.map((table) => [table.name, new Set(layoutOf(table).columns.map(({ name }) => name))]));
    for (const source of sources) {
      const columns = kept.get(source.name);
      if (!columns) continue;
      for (const row of rowsIn(pages, source.reached))
        if (fits(row, source.layout)) yield insertOf(source, columns, row);
    }
    const broken = sources.filter(({ isWhole }) => !isWhole);
    if (!broken.some(({ name }) => kept.has(name))) return;
    // A stray row is taken only where its shape leaves no doubt whose it is.
    for (const row of rowsIn(pages, strayLeaves(pages, sources))) {
      const [source, rival] = broken.filter(({ layout }) => fills(row, layout));
      const columns = source && !rival && kept.get(source.name);
      if (columns) yield insertOf(source, columns, row);
    }
  } finally {
    pages.close();
  }
}
