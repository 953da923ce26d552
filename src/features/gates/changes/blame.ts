import { join, posix } from "node:path";
import { linkStatOf } from "../../../lib/git/blobs.ts";
import { ancestors } from "../../../lib/git/repo.ts";
import { eachInSlices } from "../../../lib/slices.ts";
import { isCall, type Note } from "./journal.ts";

export interface Evidence {
  root: string;
  own: Note[];
  others: Note[];
  /**
   * What it takes to own a file that nobody else can have changed. `nothing`: the session's calls may have gone unseen.
   * `a call`: any that can write. `an earlier call`: one made before the file changed.
   */
  takes: "nothing" | "a call" | "an earlier call";
}

/** A note is taken as its call is let through, so a quick call can change a file a moment before the note's time. */
const slackMs = 50;

/** When each path, or a folder above it, was last named by a note of this kind. */
function lastNamed(notes: Note[], kind: Note["kind"]): (path: string) => number {
  const times = new Map<string, number>();
  for (const { at, paths = [] } of notes.filter((note) => note.kind === kind)) {
    for (const path of paths) times.set(path, Math.max(at, times.get(path) ?? 0));
  }
  const timeOf = (path: string): number => (path === "." ? 0 : (times.get(path) ?? timeOf(posix.dirname(path))));
  return timeOf;
}

const runTimes = (notes: Note[]): number[] =>
  notes.filter(({ kind }) => kind === "runs" || kind === "starts").map(({ at }) => at - slackMs);

/** A deleted file leaves the time on its folder. */
function changedAt(path: string): number {
  for (const place of ancestors(path)) {
    const stats = linkStatOf(place);
    if (stats) return stats.ctimeMs;
  }
  return 0;
}

/** Those of the changed files that the actor answers for. A file that either of two may have changed belongs to both. */
export async function ownFiles(changed: string[], { root, own, others, takes }: Evidence): Promise<string[]> {
  const byDefault = takes === "nothing" || own.some(isCall);
  if (!byDefault) return [];
  if (!others.length && takes !== "an earlier call") return changed;
  const [wrote, theyWrote, theyOwn] = [
    lastNamed(own, "writes"),
    lastNamed(others, "writes"),
    lastNamed(others, "owns"),
  ];
  const ran = runTimes(own);
  const theyFirstRan = runTimes(others).reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
  const isOwn = (path: string): boolean => {
    if (wrote(path)) return true;
    const [at, theirs] = [changedAt(join(root, path)), theyWrote(path)];
    const contested = theirs || theyFirstRan <= at || theyOwn(path) >= Math.floor(at) || takes === "an earlier call";
    return !contested || ran.some((started) => started + slackMs > theirs && started <= at);
  };
  const files: string[] = [];
  await eachInSlices(changed, (path) => void (isOwn(path) && files.push(path)));
  return files;
}
