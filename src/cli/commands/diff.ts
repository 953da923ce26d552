import type { Command } from "commander";
import { findProject } from "../../config/project.ts";
import { changesBy, changesOfStep, diffstat, type FileChange, unifiedDiff } from "../../features/timeline/api.ts";
import { catchUpOpenCalls, findSession, findStep, openHistory } from "../../features/timeline/read/history.ts";
import { resolvePath } from "../../lib/paths.ts";
import { secretKind } from "../../lib/secrets/paths.ts";
import { plural } from "../../lib/text/text.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { describe, jsonOption } from "../command.ts";
import { paint, print, printJson, printTable, progress } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

interface Options {
  stat?: boolean;
  json?: boolean;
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
  const { dirs } = workspace;
  const { root, changes } = await changesOf(workspace, id);
  const isSecret = ({ path }: FileChange): boolean => secretKind(resolvePath(root, path), dirs.home) !== undefined;
  const shown = changes.filter((change) => !isSecret(change));
  if (json)
    return printJson({
      root,
      files: await diffstat(dirs, changes),
      diff: stat ? undefined : await unifiedDiff(dirs, shown),
    });
  if (!changes.length) return progress("No file was changed.");
  if (stat) {
    const files = await diffstat(dirs, changes);
    printTable(
      files.map(({ path, added, removed, binary }) =>
        binary ? [path, paint("dim", "binary")] : [path, paint("green", `+${added}`), paint("red", `-${removed}`)],
      ),
    );
    return print(`${plural(files.length, "file")} changed`);
  }
  for (const change of shown) printPatch(await unifiedDiff(dirs, [change]));
  for (const { path } of changes.filter(isSecret))
    progress(`${path} changed too. It holds secrets, so it is not shown.`);
}

export default (command: Command): Command =>
  describe(command, "Guard and gates", "Show what a step or a session changed", "tenterhook diff", "tenterhook diff 12")
    .argument(
      "[id]",
      "a step from `undo --list`, or the start of a session's id; by default, this project's newest session",
    )
    .option("--stat", "list the files, with their counts of lines")
    .option(...jsonOption)
    .action(diff);
