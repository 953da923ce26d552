import type { Dirs } from "../../../lib/dirs.ts";
import { Failure } from "../../../lib/errors.ts";
import { ancestors } from "../../../lib/git/repo.ts";
import { within } from "../../../lib/paths.ts";
import { gitFolderOf, pathFrom } from "../paths.ts";
import { isFollowed, isOn, type Site, type Who } from "../site.ts";
import { openCalls } from "../steps/open-calls.ts";
import { changesOf, isBy, type Net, netOf, type StepRow, stepById, stepColumns } from "../store/changes.ts";
import { oldSnapshotIds, openStore, type Store } from "../store/database.ts";
import { versionNow } from "../store/entries.ts";
import { absent, decode, isLeaf, type Stored } from "../store/version.ts";
import { refMovesIn } from "./git-state.ts";

export interface Step {
  /** Counts up, so that the order does not depend on the clock. */
  id: string;
  at: number;
  root: string;
  kind: StepRow["kind"];
  /** The command, or the tool and its file, with secrets masked. */
  label: string;
  host?: string;
  session?: string;
  agent?: string;
  /** How many files it changed, and the size of their versions before it. */
  files: number;
  bytes: number;
  /** The first few paths, those that were removed or replaced first. */
  sample: string[];
  removed: number;
  changed: number;
  added: number;
  /** The branches and tags that it moved, `stash`, or what else it changed of git. */
  git: string[];
  undone: boolean;
}

export const noSteps = "The timeline has no steps of this project yet. One is recorded whenever a call changes a file.";

/** The store, with the snapshots of an earlier release in it. */
export async function openHistory(dirs: Dirs): Promise<Store> {
  const store = openStore(dirs);
  for (const id of oldSnapshotIds(dirs)) await (await import("../migrate.ts")).migrateSnapshot(store, id);
  return store;
}

/** The roots whose steps are this project's. It may since have lost its `.git`, and with it what marked its top. */
export function projectRoots(store: Store, site: Site): string[] {
  const { root, repo } = site.project;
  const hasSteps = (folder: string): boolean =>
    store.value("select 1 from steps where root = ? limit 1", folder) !== undefined;
  if (!repo) return ancestors(root);
  if (hasSteps(root) || repo.mainRoot !== root) return [root];
  const outer = ancestors(root).filter((folder) => isFollowed({ ...site, project: { root: folder, key: folder } }));
  return [outer.find(hasSteps) ?? root];
}

/** Records what the calls that were not seen to end have changed. Changes between calls are left for the next call. */
export async function catchUpOpenCalls(store: Store, site: Site, roots?: readonly string[]): Promise<void> {
  const calls = openCalls(store).filter(({ root }) => roots?.includes(root) ?? true);
  if (calls.length && isOn(site)) await (await import("../steps/catch-up.ts")).catchUpWith(store, site, calls);
}

export const snapshotEntries = (store: Store, step: number): { path: string; version: Stored }[] =>
  store.rows("select path, version from snapshot_entries where step = ? order by path", step);

/** A snapshot's entries count as what was there before. */
export function netsOf(store: Store, { id, kind }: StepRow): [string, Pick<Net, "before" | "after">][] {
  if (kind !== "snapshot") return [...netOf(changesOf(store, id))];
  return snapshotEntries(store, id).map(({ path, version }) => [
    path,
    { before: version, after: versionNow(store, path) },
  ]);
}

export const shownPath = (root: string, path: string): string =>
  within(root, path) ? pathFrom(root, path) || "." : path;

const bookkeeping = "index and logs";

function describe(store: Store, row: StepRow): Step {
  const { id, kind, at, root, label, host, session, agent, undone_by } = row;
  const nets = netsOf(store, row);
  const isFile = ({ before, after }: Pick<Net, "before" | "after">): boolean =>
    kind === "snapshot" ? isLeaf(before) || before === absent : isLeaf(before) || isLeaf(after);
  const files = nets.filter(([path, net]) => !gitFolderOf(path) && isFile(net));
  const [replaced, added] = [
    files.filter(([, { before }]) => isLeaf(before)),
    files.filter(([, { before }]) => !isLeaf(before)),
  ];
  const removed = kind === "snapshot" ? 0 : replaced.filter(([, { after }]) => !isLeaf(after)).length;
  const gitFolders = new Set(kind === "snapshot" ? [] : nets.flatMap(([path]) => gitFolderOf(path) ?? []));
  const moves = [...gitFolders].flatMap((folder) => refMovesIn(store, new Map(nets as [string, Net][]), folder));
  const names = [...new Set(moves.map(({ ref }) => ref.replace(/^refs\/(heads\/|tags\/)?/, "")))];
  const sizeOf = (stored: Stored): number => {
    const version = decode(stored);
    return version?.kind === "file" ? version.size : 0;
  };
  return {
    id: String(id),
    at,
    root,
    kind,
    label,
    host: host ?? undefined,
    session: session ?? undefined,
    agent: agent ?? undefined,
    files: files.length,
    bytes: files.reduce((sum, [, { before }]) => sum + sizeOf(before), 0),
    sample: [replaced, added]
      .flatMap((some) =>
        some
          .map(([path]) => path)
          .sort()
          .slice(0, 3),
      )
      .slice(0, 3)
      .map((path) => pathFrom(root, path)),
    removed,
    changed: replaced.length - removed,
    added: added.length,
    git: names.length
      ? names
      : gitFolders.size && !files.length
        ? [nets.some(([path]) => gitFolders.has(path)) ? ".git" : bookkeeping]
        : [],
    undone: undone_by !== null,
  };
}

/** Newest first. With no roots, of every project. */
export const stepRows = (store: Store, roots?: readonly string[]): StepRow[] =>
  roots
    ? store.rows(
        `select ${stepColumns} from steps where root in (select value from json_each(?)) order by id desc`,
        JSON.stringify(roots),
      )
    : store.rows(`select ${stepColumns} from steps order by id desc`);

export interface StepFilter {
  root?: string | readonly string[];
  who?: Who;
  limit?: number;
}

/** Newest first, without the steps that changed nothing a person would look for. */
export async function listSteps(
  dirs: Dirs,
  { root, who, limit = Number.POSITIVE_INFINITY }: StepFilter = {},
): Promise<Step[]> {
  const store = await openHistory(dirs);
  const steps: Step[] = [];
  for (const row of stepRows(store, root === undefined ? undefined : [root].flat())) {
    if (steps.length >= limit) break;
    if (who && !isBy(row, who)) continue;
    const step = describe(store, row);
    if (step.files || row.kind !== "gap" || step.git.some((name) => name !== bookkeeping)) steps.push(step);
  }
  return steps;
}

export function findStep(store: Store, id: string): StepRow {
  const step = /^\d+$/.test(id) ? stepById(store, Number(id)) : undefined;
  if (!step)
    throw new Failure(`There is no snapshot or step ${id}. \`tenterhook undo --list\` shows those that are kept.`);
  return step;
}

/** The session that an id begins, or with no id the project's newest. Undefined if the id is a step's, or nobody's. */
export function findSession(store: Store, site: Site, id?: string): { who: Who; root: string } | undefined {
  if (id !== undefined && /^\d+$/.test(id) && stepById(store, Number(id))) return undefined;
  const here = projectRoots(store, site);
  const steps = stepRows(store, id === undefined ? here : undefined).filter(({ session }) =>
    session?.startsWith(id ?? ""),
  );
  const sessions = new Set(steps.map(({ session }) => session));
  if (id !== undefined && sessions.size > 1 && !sessions.has(id))
    throw new Failure(`${sessions.size} sessions begin with ${id}. Give more of the id.`);
  const own = steps.filter(({ session }) => !sessions.has(id ?? "") || session === id);
  const step = own.find(({ root }) => here.includes(root)) ?? own.at(-1);
  if (!step && id === undefined) throw new Failure(noSteps);
  return step && { who: { host: step.host ?? undefined, session: step.session ?? "" }, root: step.root };
}
