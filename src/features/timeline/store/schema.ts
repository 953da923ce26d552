import { limits } from "../limits.ts";

/** Kept in `pragma user_version`. Format 1 was a folder for each snapshot. */
export const formatVersion = 2;

export const schema = `
-- state: 0, only entries that were named are known; 1, its first listing has begun; 2, all its entries are known.
create table folders (id integer primary key, path text not null unique, state integer not null);

-- What each path held when it was last looked at, and the stamp under which it need not be read again.
create table entries (
  folder integer not null, name text not null, version text not null, stamp text not null, size integer not null,
  primary key (folder, name)
) without rowid;
create index large_entries on entries (size) where size > ${limits.smallFile};
create index unsaved_entries on entries (size) where size > ${limits.smallFile} and version glob 'u*';

-- With no data, the content is the file of that name under objects/. bytes is the space that it takes.
create table content (hash text not null unique, bytes integer not null, compressed integer not null, data blob);

-- ended: the host reported that the call had run. Otherwise it may have been refused, and its changes be the person's.
create table steps (
  id integer primary key autoincrement, kind text not null, at integer not null, day integer not null,
  root text not null, label text not null, host text, session text, agent text, turn integer,
  call_key text, call_id integer, series text, undone_by integer, ended integer
);
create index steps_by_root on steps (root, id);
create index steps_by_session on steps (session);
create index steps_by_call on steps (call_id);

-- at: when the file changed, or else when that was seen. rivals: as JSON, the others who may have made the change.
-- named: it is new content for a file that the call named as written.
create table changes (
  moment integer primary key autoincrement, step integer not null, folder integer not null, name text not null,
  at integer not null, before text not null, after text not null, rivals text, named integer
);
create index changes_by_step on changes (step);
create index changes_by_path on changes (folder, name);
create index named_changes on changes (moment) where named;
create index changes_with_rivals on changes (moment) where rivals is not null;
create index changes_of_rules on changes (name) where name = '.gitignore' or name = 'exclude' or name = '.git';

-- The versions that a checkpoint, or a snapshot of format 1, puts back.
create table snapshot_entries (step integer not null, path text not null, version text not null, primary key (step, path))
  without rowid;

-- The calls and jobs that have not been seen to end.
create table calls (
  id integer primary key autoincrement, kind text not null, call_key text not null, at integer not null,
  root text not null, label text not null, host text, session text, agent text, turn integer, pid integer,
  reach text not null, resting integer not null default 0, step integer
);

create table visits (
  session text not null, host text not null, root text not null, day integer not null,
  started integer, prompted integer, turn integer not null default 0, checkpoint integer,
  primary key (session, host, root)
) without rowid;

create table roots (
  path text primary key, exclude text not null, day integer not null, digest text, digest_moment integer
) without rowid;

create table counters (name text primary key, value integer not null) without rowid;
`;
