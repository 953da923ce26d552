const size = 40;

/** Rows for inserts of many at once. SQLite keeps a prepared statement for each count of rows, so the counts are few. */
export const inChunks = <T>(rows: readonly T[]): T[][] =>
  Array.from({ length: Math.ceil(rows.length / size) }, (_, index) => rows.slice(index * size, (index + 1) * size));
