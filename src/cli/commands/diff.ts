import type { Command } from "commander";
import { findProject } from "../../config/project.ts";
import { askHub } from "../../features/hub/client.ts";
import { hubForPerson } from "../../features/hub/connection.ts";
import { changesBy, changesOfStep, type FileChange } from "../../features/timeline/api.ts";
import { catchUpOpenCalls, findSession, findStep, openHistory } from "../../features/timeline/read/history.ts";
import { Failure } from "../../lib/errors.ts";
import { resolvePath } from "../../lib/paths.ts";
import { secretKind } from "../../lib/secrets/paths.ts";
import type { FileStat } from "../../lib/text/diffstat.ts";
import { plural } from "../../lib/text/text.ts";
import { inReviewOrder, type RunChange, rawPatchOf, statsOf, workOf } from "../../runs/changes.ts";
import { findRecord } from "../../runs/record.ts";
import { patchRow, resultRow } from "../../runs/table.ts";
import { openWorkspace } from "../../runtime/workspace.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { describe, jsonOption } from "../command.ts";
import { fromHub } from "../from-hub.ts";
import { paint, print, printJson, printTable, progress } from "../output.ts";
import { findRun } from "../runs.ts";
import { currentWorkspace } from "../workspace.ts";

interface Options {
  stat?: boolean;
  json?: boolean;
}

interface Shown {
  root: string;
  files(): Promise<FileStat[]>;
  /** Each file with its patch, or with none if it holds secrets. */
  patches(): AsyncIterable<[path: string, patch?: string]>;
}

function shownOf({ dirs, env }: Workspace, root: string, changes: readonly RunChange[]): Shown {
  return {
    root,
    files: async () => (await statsOf(dirs, changes, [])).map(({ review: _, ...stat }) => stat),
    async *patches() {
      for (const change of changes) {
        const isSecret = secretKind(resolvePath(root, change.path), dirs.home) !== undefined;
        yield [change.path, isSecret ? undefined : await rawPatchOf(dirs, env, change)];
      }
    },
  };
}

/** A run that has ended is shown as it left its files, and one at work as they are. */
async function ofRun(workspace: Workspace, id: string): Promise<Shown | undefined> {
  const record = findRecord(workspace.dirs, findRun(id) ?? "");
  if (!record) return undefined;
  const site = await openWorkspace(record.cwd, workspace.env);
  const changes = record.changes ?? inReviewOrder((await workOf(record, site)).changes, []);
  return shownOf(workspace, record.worktree?.folder ?? site.project.root, changes);
}

/** Another machine's run. Its diff is masked, and on the hub only if that machine opts in. */
async function ofHubsRun({ dirs, env }: Workspace, id: string): Promise<Shown | undefined> {
  const hub = hubForPerson(dirs, env);
  const [item] = await fromHub(dirs, "inbox", resultRow, { id, limit: 1 });
  if (!hub || !item) return undefined;
  return {
    root: item.project,
    files: async () => item.diffstat,
    async *patches() {
      const review = await askHub(hub, `runs/${item.id}/review`, (fields) =>
        fields.z.object({ patches: patchRow(fields).array(), missing: fields.prose }),
      );
      if (review.missing) throw new Failure(`${review.missing} \`--stat\` shows its files.`);
      for (const { path, patch } of review.patches)
        yield [path, patch.startsWith("diff ") ? patch : `${path}: ${patch}\n`];
    },
  };
}

async function findShown(workspace: Workspace, id: string | undefined): Promise<Shown> {
  // A step's id is a small number.
  const run = id !== undefined && !/^\d{1,5}$/.test(id) ? id.toLowerCase() : undefined;
  const ofTimeline = async (): Promise<Shown> => {
    const { root, changes } = await changesOf(workspace, id);
    return shownOf(workspace, root, changes);
  };
  const elsewhere = async (error: unknown): Promise<Shown> =>
    (id && ((await ofRun(workspace, id)) ?? (run && (await ofHubsRun(workspace, run))))) || Promise.reject(error);
  return (run && (await ofRun(workspace, run))) || ofTimeline().catch(elsewhere);
}

/** A session's ignored files are its logs and builds. A step is shown whole. */
async function changesOf(
  workspace: Workspace,
  id: string | undefined,
): Promise<{ root: string; changes: FileChange[] }> {
  const store = await openHistory(workspace.dirs);
  await catchUpOpenCalls(store, workspace);
  const found = findSession(store, workspace, id);
  if (!found) return { root: findStep(store, id ?? "").root, changes: await changesOfStep(workspace, id ?? "") };
  const changes = await changesBy({ ...workspace, project: findProject(found.root) }, found.who);
  return { root: found.root, changes: changes.filter(({ ignored }) => !ignored) };
}

function printPatch(patch: string): void {
  // Down a pipe it must stay a patch, carriage returns included.
  if (!process.stdout.isTTY) return void process.stdout.write(patch);
  for (const line of patch.split(/\r?\n/).slice(0, -1)) {
    const style = /^(diff |--- |\+\+\+ )/.test(line)
      ? "bold"
      : ({ "+": "green", "-": "red", "@": "cyan" } as const)[line.charAt(0)];
    print(style ? paint(style, line) : line);
  }
}

async function diff(id: string | undefined, { stat, json }: Options): Promise<void> {
  const workspace = await currentWorkspace({ quiet: true });
  const shown = await findShown(workspace, id);
  if (json) {
    let text = "";
    for await (const [, patch = ""] of stat ? [] : shown.patches()) text += patch;
    return printJson({ root: shown.root, files: await shown.files(), diff: stat ? undefined : text });
  }
  if (stat) {
    const files = await shown.files();
    if (!files.length) return progress("No file was changed.");
    printTable(
      files.map(({ path, added, removed, binary }) =>
        binary ? [path, paint("dim", "binary")] : [path, paint("green", `+${added}`), paint("red", `-${removed}`)],
      ),
    );
    return print(`${plural(files.length, "file")} changed`);
  }
  let count = 0;
  for await (const [path, patch] of shown.patches()) {
    count++;
    if (patch === undefined) progress(`${path} changed too. It holds secrets, so it is not shown.`);
    else printPatch(patch);
  }
  if (!count) progress("No file was changed.");
}

export default (command: Command): Command =>
  describe(command, "Everyday", "Show what a step, a session or a run changed", "tenterhook diff", "tenterhook diff 12")
    .argument(
      "[id]",
      "a step from `undo --list`, or the start of a run's or a session's id; by default, this project's newest session",
    )
    .option("--stat", "list the files, with their counts of lines")
    .option(...jsonOption)
    .action(diff);
