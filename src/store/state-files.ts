import type { Dirs } from "../lib/dirs.ts";

/** A file or folder at the top of the state folder, and what becomes of it. A test fails on a path that has none. */
export interface StateFile {
  /** Its name. A `*` at the end stands for any text. */
  path: string;
  holds: string;
  /**
   * `days` removes each file that was not written for so long, or with `folders` each subfolder as a whole.
   * `own` says how the owner bounds it, in `prune` if that is periodic work.
   */
  keep: { days: number; folders?: boolean } | { own: string; prune?(dirs: Dirs): Promise<unknown> } | "forever";
  /** Whether `tenterhook erase` deletes it. `unless in use` spares files written since a session that still runs began. */
  erase: boolean | "unless in use";
}

const setting = (path: string, holds: string): StateFile => ({ path, holds, keep: "forever", erase: false });

/** The paths that belong to no feature. A feature lists its own as `stateFiles`. */
export const coreStateFiles: readonly StateFile[] = [
  setting("tenterhook.db", "The tables"),
  setting("tenterhook.db-*", "SQLite's side files"),
  { path: "tenterhook.db.corrupt-*", holds: "A damaged database", keep: "forever", erase: true },
  {
    path: "observed",
    holds: "Journals of events, and the salt of their hashes",
    keep: { own: "2 hours, once read" },
    erase: true,
  },
  setting("trust", "What the user trusted in each project"),
  setting("last-good", "The last config that could be read"),
  setting("paused.json", "A pause"),
  { path: "told", holds: "What a session was told once", keep: { days: 30 }, erase: "unless in use" },
  { path: "claims", holds: "Which entry answered an event while there was no daemon", keep: { days: 1 }, erase: true },
  setting("last-event.*", "When each host last sent an event"),
  {
    path: "run",
    holds: "Each daemon's endpoint, lock and pipes",
    keep: { own: "Reused by each daemon of a build" },
    erase: false,
  },
  { path: "daemon.log*", holds: "The daemon's errors", keep: { own: "Two files of 256 KiB" }, erase: true },
  setting("installs", "What `init` registered"),
  setting("backups", "Settings files as they were before a change"),
  setting("user-config.stamp", "Which version of the user's config is registered"),
  { path: "runs", holds: "Runs at work or parked", keep: { own: "Until the run ends" }, erase: false },
  {
    path: "ended-runs",
    holds: "What a reply to a run, a resume and its diff need",
    keep: { days: 30 },
    erase: true,
  },
  setting("schedules.*", "When each schedule last ran, and its lock"),
  setting("ui-token", "The token of `tenterhook ui`"),
];

export const isNamed = ({ path }: StateFile, name: string): boolean =>
  path.endsWith("*") ? name.startsWith(path.slice(0, -1)) : name === path;
