import { join } from "node:path";
import { listFolder, statOf } from "../../../lib/fs/files.ts";
import { salvage, type TableSql, tablesQuery } from "../../../store/salvage.ts";
import type { Store } from "./database.ts";

/** Makes the tables agree again, where each may have lost any of its rows. */
const mend = `
delete from entries where folder not in (select id from folders);
delete from changes where folder not in (select id from folders);

-- A file whose entry is lost must not be taken for one that the open call made.
update folders set state = 1 where state = 2;
update entries set stamp = '' where version glob 'f*' and substr(version, -40) not in (select hash from content);
update roots set digest = null;

insert into steps (id, kind, at, day, root, label)
select step, 'gap', at, coalesce((select value from counters where name = 'day'), 1), coalesce((
  select max(roots.path) from roots where instr(folders.path || '/', roots.path || '/') = 1
), path), 'Recovered from a damaged timeline'
from changes join folders on folders.id = folder where step not in (select id from steps) group by step;
delete from snapshot_entries where step not in (select id from steps);
update calls set step = null where step not in (select id from steps);

-- Sessions hold moments, and steps hold the ids of calls, that may be later than any that is left.
delete from sqlite_sequence where name in ('changes', 'calls');
insert into sqlite_sequence select 'changes', coalesce(max(moment), 0) + 10000000 from changes;
insert into sqlite_sequence select 'calls', coalesce(max(id), 0) from (select id from calls union select call_id from steps);
`;

/** Fills a new store with what can be read of a damaged one. Call it in the transaction that makes the tables. */
export function recover(store: Store, damaged: string): void {
  for (const { sql, values } of salvage(damaged, store.rows<TableSql>(tablesQuery))) store.run(sql, ...values);
  const objects = join(store.folder, "objects");
  for (const hash of listFolder(objects).filter((name) => /^[\da-f]{40}$/.test(name)))
    store.run("insert or ignore into content values (?, ?, 0, null)", hash, statOf(join(objects, hash))?.size);
  store.exec(mend);
}
