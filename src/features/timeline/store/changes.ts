import { basename, dirname } from "node:path";
import { childOf, inSubtree, subtree } from "../paths.ts";
import type { Moment, Who } from "../site.ts";
import type { Store } from "./database.ts";
import type { Stored } from "./version.ts";

export interface Change {
  moment: Moment;
  step: number;
  path: string;
  before: Stored;
  after: Stored;
  rivals: string | null;
}

/** The `rivals` of a change that the person may have made. */
export const personAsRival = "[[null,null,null]]";

export interface StepRow {
  id: number;
  kind: "call" | "job" | "gap" | "undo" | "snapshot";
  at: number;
  root: string;
  label: string;
  host: string | null;
  session: string | null;
  agent: string | null;
  turn: number | null;
  call_key: string | null;
  /** Going back to one snapshot of a series also takes back the files that only its later ones hold. */
  series: string | null;
  undone_by: number | null;
}

export const stepColumns = "id, kind, at, root, label, host, session, agent, turn, call_key, series, undone_by";

export const stepById = (store: Store, id: number): StepRow | undefined =>
  store.row(`select ${stepColumns} from steps where id = ?`, id);

export const isBy = (actor: Pick<StepRow, "host" | "session" | "agent">, { host, session, agent }: Who): boolean =>
  actor.session === session && (!host || actor.host === host) && (agent === undefined || (actor.agent ?? "") === agent);

/** An actor's steps that hold a change after `since`, within `folder` if one is given. Oldest first. */
export const stepsBy = (store: Store, who: Who, since: Moment = 0, folder?: string): StepRow[] =>
  store
    .rows<StepRow>(
      `select ${stepColumns} from steps where session = ? and kind in ('call', 'job') and exists (
         select 1 from changes cross join folders on folders.id = folder
         where step = steps.id and moment > cast(? as integer) ${folder ? `and ${inSubtree}` : ""}
       ) order by id`,
      who.session,
      since,
      ...(folder ? subtree(folder) : []),
    )
    .filter((step) => isBy(step, who));

const pageSize = 2000;

/** The changes after `since` that fit a condition, oldest first, a page at a time. */
export function* changesWhere(
  store: Store,
  since: Moment,
  condition: string,
  ...values: (string | number)[]
): Generator<Change> {
  for (let from = since; ; ) {
    const page = store.rows<Change & { name: string }>(
      `select moment, step, path, name, before, after, rivals from changes cross join folders on folders.id = folder
       where moment > cast(? as integer) and ${condition} order by moment limit ${pageSize}`,
      from,
      ...values,
    );
    for (const { name, ...change } of page) yield { ...change, path: childOf(change.path, name) };
    if (page.length < pageSize) return;
    from = page.at(-1)?.moment ?? from;
  }
}

export const changesOf = (store: Store, step: number): Generator<Change> => changesWhere(store, 0, "step = ?", step);

export const changesUnder = (store: Store, root: string, from: Moment, to: Moment): Generator<Change> =>
  changesWhere(store, from, `moment <= ? and ${inSubtree}`, to, ...subtree(root));

/** A path's changes, oldest first, with who made each. */
export const historyOf = (
  store: Store,
  path: string,
): (Omit<Change, "path"> & Pick<StepRow, "kind" | "host" | "session" | "agent"> & { ended: number | null })[] =>
  store.rows(
    `select moment, step, before, after, rivals, ended, kind, host, session, agent
     from folders cross join changes on folders.id = folder cross join steps on steps.id = step
     where path = ? and name = ? order by moment`,
    dirname(path),
    basename(path),
  );

/** Who made a path's last change before a moment. */
export const makerOf = (
  store: Store,
  path: string,
  before: Moment,
): Pick<StepRow, "host" | "session" | "agent"> | undefined =>
  store.row(
    `select host, session, agent from folders cross join changes on folders.id = folder cross join steps on steps.id = step
     where path = ? and name = ? and moment < cast(? as integer) order by moment desc limit 1`,
    dirname(path),
    basename(path),
    before,
  );

/** What a run of changes comes to for one path. */
export interface Net {
  before: Stored;
  after: Stored;
  /** Of the first change, and of the last. */
  first: Moment;
  last: Moment;
  /** Something else changed the path in between. */
  interrupted: boolean;
  /** The person may have made one of the changes. */
  inDoubt?: boolean;
}

/** By path, without those that ended as they began. */
export function netOf(...runs: Iterable<Change>[]): Map<string, Net> {
  const nets = new Map<string, Net>();
  for (const changes of runs) {
    for (const { path, before, after, moment, rivals } of changes) {
      const net = nets.get(path);
      if (net) Object.assign(net, { after, last: moment, interrupted: net.interrupted || net.after !== before });
      else nets.set(path, { before, after, first: moment, last: moment, interrupted: false });
      if (rivals === personAsRival) (nets.get(path) as Net).inDoubt = true;
    }
  }
  for (const [path, { before, after }] of nets) if (before === after) nets.delete(path);
  return nets;
}
