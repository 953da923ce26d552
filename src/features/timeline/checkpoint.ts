import { rmSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { type Answer, tellUser } from "../../contract/answers.ts";
import type { EventName } from "../../contract/events.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { readJson, writeAtomic } from "../../lib/fs/files.ts";
import { changedFiles, readTree, type Tree, type TreeOptions } from "../../lib/git/tree.ts";
import { shortHash } from "../../lib/hash.ts";
import { plural, visible } from "../../lib/text/text.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { checkOut, keepUncommitted, thoseThatFit } from "./before.ts";
import { pruneSnapshots } from "./snapshots/prune.ts";
import { type Sourced, writeSnapshot } from "./snapshots/save.ts";
import { byPath } from "./snapshots/shelf.ts";
import { entryAt, inBatches, snapshotLimits } from "./snapshots/survey.ts";

type Context = FeatureContext<EventName>;

interface Turn {
  tree: Tree;
  kept: Sourced[];
}

/** Holds a folder for each session and worktree, with the uncommitted files as the current turn found them. */
const turnsIn = (dirs: Dirs): string => join(dirs.state, "turns");

const seriesOf = ({ session, root }: Context): string => shortHash(JSON.stringify([session.host, session.id, root]));
const folderOf = (context: Context): string => join(turnsIn(context.dirs), seriesOf(context));
const turnFile = (context: Context): string => join(folderOf(context), "turn.json");
const treeOptions = ({ root, env, signal }: Context): TreeOptions => ({ cwd: root, env, signal });

/** Resolves to the changed paths that could not be saved. */
async function save({ tree, kept }: Turn, changed: string[], context: Context): Promise<string[]> {
  const { dirs, root, session } = context;
  const scratch = await mkdtemp(join(folderOf(context), "checkout-"));
  try {
    const uncommitted = new Set(tree.dirty.map(([path]) => path));
    const wanted = new Set(changed);
    const committed = changed.filter((path) => !uncommitted.has(path)).slice(0, snapshotLimits.files);
    const before = thoseThatFit([
      ...kept.filter(({ path }) => wanted.has(path)),
      ...(await checkOut(tree.head, committed, scratch, treeOptions(context))),
    ]);
    const after = thoseThatFit(await inBatches(before, ({ path }) => entryAt(root, path)));
    for (const [when, entries] of [
      ["before", before],
      ["after", after],
    ] as const) {
      const label = `Checkpoint ${when} a turn of session ${session.id.slice(0, 8)}`;
      const sorted = entries.toSorted(byPath);
      if (sorted.length) await writeSnapshot(dirs, { root, label, series: seriesOf(context) }, sorted);
    }
    await pruneSnapshots(dirs);
    const saved = new Set(after.map(({ path }) => path));
    return changed.filter((path) => !saved.has(path));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function close(turn: Turn, now: Tree, context: Context): Promise<Answer<"tellUser">[]> {
  rmSync(turnFile(context), { force: true });
  const changed = await changedFiles(turn.tree, now, treeOptions(context));
  const missed = changed.length ? await save(turn, changed, context) : [];
  if (!missed.length || !context.firstTime(missed.join())) return [];
  const which = `${plural(missed.length, "file")}, such as ${visible(missed[0] ?? "")}`;
  return [tellUser(`Tenterhook's checkpoint lacks ${which}: it holds at most 256 MiB and 10,000 files.`)];
}

export async function closeTurn(context: Context): Promise<Answer<"tellUser">[]> {
  const turn = readJson<Turn>(turnFile(context));
  return turn ? close(turn, await readTree(treeOptions(context), turn.tree), context) : [];
}

/** A turn that is still open, because its host was killed or a prompt came in mid-turn, is closed first. */
export async function openTurn(context: Context): Promise<Answer<"tellUser">[]> {
  const open = readJson<Turn>(turnFile(context));
  const tree = await readTree(treeOptions(context), open?.tree);
  const said = open ? await close(open, tree, context) : [];
  const kept = await keepUncommitted(tree, context.root, join(folderOf(context), "kept"));
  writeAtomic(turnFile(context), JSON.stringify({ tree, kept } satisfies Turn));
  return said;
}

export async function closeSession(context: Context): Promise<void> {
  await closeTurn(context);
  await rm(folderOf(context), { recursive: true, force: true });
}
