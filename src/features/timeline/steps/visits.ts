import { within } from "../../../lib/paths.ts";
import { rootsOf } from "../scan/sync.ts";
import { isFollowed, type Moment, type Site, type Who } from "../site.ts";
import { dayOfUse, momentOf, type Store } from "../store/database.ts";

/** A session's stay in one worktree. */
export interface Visit {
  session: string;
  host: string;
  root: string;
  /** Unset until the worktree has been scanned for the session. */
  started: Moment | null;
  prompted: Moment | null;
  /** Counts the session's prompts. */
  turn: number;
  /** Where the turn began that has no checkpoint yet. */
  checkpoint: Moment | null;
}

/** Outermost first. */
const visitsOf = (store: Store, { session, host }: Who): Visit[] =>
  store
    .rows<Visit>(
      "select session, host, root, started, prompted, turn, checkpoint from visits where session = ? order by root",
      session,
    )
    .filter((visit) => !host || visit.host === host);

/** A `cd` into a subfolder or an inner repository is no new visit. One into a linked worktree is. */
function visitAt(visits: readonly Visit[], site: Site): Visit | undefined {
  const { root, repo } = site.project;
  const isOwnPlace = repo !== undefined && repo.mainRoot !== root;
  const holds = (outer: string): boolean =>
    !isOwnPlace && within(outer, root) && isFollowed({ ...site, project: { root: outer, key: outer } });
  return visits.find((visit) => visit.root === root || holds(visit.root));
}

export const findVisit = (store: Store, site: Site, who: Who): Visit | undefined => visitAt(visitsOf(store, who), site);

/** The session's visit to the site, and the folders that are followed for it. */
export function visit(
  store: Store,
  site: Site,
  who: Required<Pick<Who, "host" | "session">>,
): { visit: Visit; roots: string[] } {
  const visits = visitsOf(store, who);
  let found = visitAt(visits, site);
  if (!found) {
    const turn = Math.max(0, ...visits.map((each) => each.turn));
    found = { ...who, root: site.project.root, started: null, prompted: null, turn, checkpoint: null };
    const sql = "insert or ignore into visits (session, host, root, day, turn) values (?, ?, ?, ?, ?)";
    store.run(sql, who.session, who.host, found.root, dayOfUse(store), turn);
  }
  return { visit: found, roots: found.root === site.project.root ? rootsOf(site) : [found.root] };
}

const ofVisit = "session = ? and host = ? and root = ?";

/** Call it once the worktree is scanned. */
export function markStarted(store: Store, { session, host, root, started }: Visit): void {
  if (started === null)
    store.run(`update visits set started = ? where ${ofVisit}`, momentOf(store), session, host, root);
}

export function markPrompt(store: Store, { session, host, turn }: Visit): void {
  const sql = "update visits set prompted = ?, turn = ?, day = ? where session = ? and host = ?";
  store.run(sql, momentOf(store), turn + 1, dayOfUse(store), session, host);
}

export const markCheckpoint = (store: Store, { session, host, root }: Visit, moment: Moment | null): void =>
  void store.run(`update visits set checkpoint = ? where ${ofVisit}`, moment, session, host, root);
