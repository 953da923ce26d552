import type { Command } from "commander";
import { entryPath, gitFolderOf } from "../../features/timeline/paths.ts";
import {
  catchUpOpenCalls,
  listSteps,
  noSteps,
  openHistory,
  projectRoots,
  type Step,
  shownPath,
} from "../../features/timeline/read/history.ts";
import type { Site } from "../../features/timeline/site.ts";
import { openStore } from "../../features/timeline/store/database.ts";
import { isLeaf } from "../../features/timeline/store/version.ts";
import type { UndoResult } from "../../features/timeline/undo/apply.ts";
import type { Item, Plan } from "../../features/timeline/undo/plan.ts";
import { Failure, UsageError } from "../../lib/errors.ts";
import { resolvePath } from "../../lib/paths.ts";
import { andMore, clip, namesOutOf, plural } from "../../lib/text/text.ts";
import { localTime } from "../../lib/text/time.ts";
import { onceMoreIfDamaged } from "../../store/damage.ts";
import { describe, jsonOption, yesOption } from "../command.ts";
import { confirm, paint, print, printJson, printTable } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

interface Options {
  list?: boolean;
  all?: boolean;
  turn?: boolean;
  only?: string[];
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

const shownPaths = 20;

function summaryOf({ kind, files, sample, removed, changed, added, git }: Step): string {
  const counts = Object.entries(kind === "snapshot" ? {} : { removed, changed, added }).flatMap(([verb, count]) =>
    count ? `${verb} ${count}` : [],
  );
  const ofFiles = files ? `${counts.length ? `${counts.join(", ")}: ` : ""}${namesOutOf(sample, files)}` : [];
  return [ofFiles, git.length ? `git: ${namesOutOf(git.slice(0, 3), git.length)}` : []].flat().join("; ");
}

function actorOf({ kind, host, session, agent }: Step): string {
  if (!session) return kind === "gap" ? "you" : "";
  return `${host} ${session.slice(0, 8)}${agent ? ", subagent" : ""}${kind === "job" ? ", background" : ""}`;
}

async function list(site: Site, { all, json }: Options): Promise<void> {
  const store = await openHistory(site.dirs);
  await catchUpOpenCalls(store, site, all ? undefined : projectRoots(store, site));
  const steps = await listSteps(site.dirs, { root: all ? undefined : projectRoots(store, site) });
  if (json) return printJson(steps);
  if (!steps.length) print(noSteps);
  printTable(
    steps.map((step) => [
      paint("bold", step.id),
      paint("dim", localTime(step.at)),
      ...(all ? [step.root] : []),
      paint("dim", actorOf(step)),
      clip(step.label, 60) + (step.undone ? " (undone)" : ""),
      paint("dim", summaryOf(step)),
    ]),
  );
}

function show({ steps, root, label, items }: Plan, { git, missing }: UndoResult, { dryRun }: Options): void {
  const what =
    steps.length > 1 ? "the turn" : `${steps[0]?.kind === "snapshot" ? "to snapshot" : "step"} ${steps[0]?.id}`;
  const verb = steps[0]?.kind === "snapshot" ? (dryRun ? "Would go" : "Going") : dryRun ? "Would take" : "Taking";
  print(`${verb} back ${what} in ${root}: ${label}`);
  const outsideGit = items.filter(({ path }) => !gitFolderOf(path));
  const files = outsideGit.filter(({ wanted, now }) => isLeaf(wanted) || isLeaf(now));
  const needsCare = ({ changedSince, older }: Item): boolean => changedSince || older === true;
  const ordered = [
    ...items.filter(needsCare),
    ...(files.length ? files : outsideGit).filter((item) => !needsCare(item)),
  ];
  const shown = dryRun ? ordered : ordered.slice(0, shownPaths);
  for (const { path, wanted, changedSince, inDoubt, older } of shown) {
    const notes = [
      inDoubt ? " (you may have saved it while the call ran)" : changedSince ? " (changed since)" : "",
      older ? " (an earlier version: the last one was not kept)" : "",
    ];
    print(
      "  ",
      wanted ? paint("green", "+") : paint("red", "-"),
      ` ${shownPath(root, path)}`,
      paint("yellow", notes.join("")),
    );
  }
  for (const line of andMore(ordered.length - shown.length)) print(`  ${line}`);
  for (const line of git) print("  ", paint("green", "+"), ` ${line}`);
  if (!git.length && outsideGit.length < items.length) print("  and git's branches and index, as they were");
  for (const path of missing.slice(0, shownPaths)) print("  ", paint("yellow", "!"), ` ${path} (no copy was kept)`);
}

async function undo(site: Site, id: string | undefined, options: Options): Promise<void> {
  const { turn, only, dryRun, yes, json } = options;
  const [{ choosePlan }, { applyPlan, resultOf }] = await Promise.all([
    import("../../features/timeline/undo/choose.ts"),
    import("../../features/timeline/undo/apply.ts"),
  ]);
  const choice = { id, turn, only: only?.map((path) => entryPath(resolvePath(process.cwd(), path))) };
  let plan = await choosePlan(site, choice);
  const planned = resultOf(plan);
  if (!plan || (!plan.items.length && !plan.rescues.length && !plan.missing.length))
    return json ? printJson(planned) : print("Nothing to restore: the files are as they were.");
  if (!json) show(plan, planned, options);
  if (dryRun) return json ? printJson(planned) : undefined;

  const { changedSince } = planned;
  if (changedSince.length && !yes) {
    const what = plan.items.some(({ inDoubt }) => inDoubt) ? "may hold your own edits" : "changed since";
    const question = `${namesOutOf(changedSince.slice(0, 3), changedSince.length)} ${what}. Replace ${changedSince.length > 1 ? "them" : "it"}? What is there now is saved.`;
    if (!(await confirm(question, yes))) throw new Failure("Nothing was restored.");
    // The files may have changed again while the question stood.
    plan = (await choosePlan(site, { ...choice, id: planned.id ?? id })) ?? plan;
  }
  const result = resultOf(plan, await applyPlan(openStore(site.dirs), site, plan));
  if (json) printJson(result);
  else {
    const done = [
      `Restored ${plural(result.restored.length, "file")}`,
      ...(result.removed.length ? [`removed ${result.removed.length}`] : []),
    ];
    print(
      `${done.join(" and ")}.${result.saved ? ` \`tenterhook undo ${result.saved}\` brings back what was there.` : ""}`,
    );
  }
  if (result.missing.length)
    throw new Failure(`No copy was kept of ${namesOutOf(result.missing.slice(0, 3), result.missing.length)}.`);
}

export default (command: Command): Command =>
  describe(
    command,
    "Everyday",
    "Take back what the agent did to your files",
    "tenterhook undo",
    "tenterhook undo --list",
    "tenterhook undo --turn",
    "tenterhook undo 12 --only src/app.ts",
  )
    .argument("[id]", "a step from --list; by default, the agent's newest that removed or overwrote anything")
    .option("--turn", "take back all of the agent's newest turn, or of the turn that the step is in")
    .option(
      "--only <path>",
      "take back only this file or folder; can be given several times",
      (path, paths: string[] = []) => [...paths, path],
    )
    .option("--list", "show this project's steps, newest first")
    .option("--all", "show those of every project")
    .option("--dry-run", "show what would change, and change nothing")
    .option(yesOption[0], "also replace files that have changed since")
    .option(...jsonOption)
    .action(async (id: string | undefined, options: Options) => {
      if ((options.list || options.all) && (options.turn || options.only))
        throw new UsageError("A list takes neither --turn nor --only.");
      const site = await currentWorkspace({ quiet: true });
      await (options.list || options.all ? onceMoreIfDamaged(() => list(site, options)) : undo(site, id, options));
    });
