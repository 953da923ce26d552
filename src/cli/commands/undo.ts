import type { Command } from "commander";
import { findProject } from "../../config/project.ts";
import { type Plan, planNewest, planRestore, restore } from "../../features/timeline/snapshots/restore.ts";
import { listSnapshots, type Snapshot } from "../../features/timeline/snapshots/shelf.ts";
import { type Dirs, dirsOf } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { ancestors } from "../../lib/git/repo.ts";
import { andMore, namesOutOf } from "../../lib/text/text.ts";
import { describe, jsonOption } from "../command.ts";
import { paint, print, printJson, printTable } from "../output.ts";

interface Options {
  list?: boolean;
  all?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

const shownPaths = 20;
const none = "There are no snapshots of this project. One is taken before a call destroys unsaved work.";

function ofThisProject(snapshots: Snapshot[]): Snapshot[] {
  const { root, repo } = findProject(process.cwd());
  const roots = repo ? [root] : ancestors(root);
  return snapshots.filter((snapshot) => roots.includes(snapshot.root));
}

function list(snapshots: Snapshot[], { all, json }: Options): void {
  if (json) {
    printJson(snapshots.map(({ version, day, series, ...shown }) => shown));
    return;
  }
  if (!snapshots.length) print(none);
  printTable(
    snapshots.map(({ id, at, root, label, files, sample }) => [
      paint("bold", id),
      paint("dim", new Date(at).toLocaleString("sv")),
      ...(all ? [root] : []),
      label,
      paint("dim", namesOutOf(sample, files)),
    ]),
  );
}

async function choose(dirs: Dirs, id: string | undefined): Promise<Plan | undefined> {
  const snapshots = listSnapshots(dirs);
  if (id === undefined) {
    const own = ofThisProject(snapshots);
    if (!own.length) throw new Failure(none);
    return planNewest(dirs, own);
  }
  const snapshot = snapshots.find((candidate) => candidate.id === id);
  if (!snapshot) throw new Failure(`There is no snapshot ${id}. \`tenterhook undo --list\` shows those that are kept.`);
  return planRestore(dirs, snapshot);
}

async function undo(dirs: Dirs, id: string | undefined, { dryRun, json }: Options): Promise<void> {
  const plan = await choose(dirs, id);
  const newer = plan && !dryRun ? await restore(dirs, plan) : undefined;
  const changes = plan?.changes.filter(({ kind }) => kind !== "folder") ?? [];
  if (json) {
    const paths = (removed: boolean): string[] =>
      changes.filter(({ kind }) => (kind === "absent") === removed).map(({ path }) => path);
    const saved = newer?.id ?? null;
    return printJson({ id: plan?.snapshot.id ?? null, restored: paths(false), removed: paths(true), saved });
  }
  if (!plan?.changes.length) return print("Nothing to restore: the files are as they were saved.");
  const { snapshot } = plan;
  print(`${dryRun ? "Would restore" : "Restored"} snapshot ${snapshot.id} in ${snapshot.root}: ${snapshot.label}`);
  for (const { kind, path } of changes.slice(0, shownPaths)) {
    print("  ", kind === "absent" ? paint("red", "-") : paint("green", "+"), ` ${path}`);
  }
  for (const line of andMore(changes.length - shownPaths)) print(`  ${line}`);
  if (newer) print(`Newer work was in the way. \`tenterhook undo ${newer.id}\` brings it back.`);
}

export default (command: Command): Command =>
  describe(
    command,
    "Guard and gates",
    "Restore what a call destroyed, or go back to a checkpoint",
    "tenterhook undo",
    "tenterhook undo --list",
    "tenterhook undo 12",
  )
    .argument("[id]", "a snapshot from --list; by default, this project's newest that differs from its files")
    .option("--list", "show this project's snapshots, newest first")
    .option("--all", "show those of every project")
    .option("--dry-run", "show what would change, and change nothing")
    .option(...jsonOption)
    .action(async (id: string | undefined, options: Options) => {
      const dirs = dirsOf(process.env);
      if (options.all) list(listSnapshots(dirs), options);
      else if (options.list) list(ofThisProject(listSnapshots(dirs)), options);
      else await undo(dirs, id, options);
    });
