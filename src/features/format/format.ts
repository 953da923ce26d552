import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProject } from "../../config/project.ts";
import { type Answer, tellModel, tellUser } from "../../contract/answers.ts";
import { attempt, Failure, messageOf } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { realPath } from "../../lib/fs/real-path.ts";
import { sha256 } from "../../lib/hash.ts";
import { logFailure } from "../../lib/log.ts";
import { pathWithin } from "../../lib/paths.ts";
import type { RunResult } from "../../lib/process/run.ts";
import { failureOf, runScript } from "../../lib/process/script.ts";
import { matcherOfGlobs } from "../../lib/text/globs.ts";
import { clip, plural, visible } from "../../lib/text/text.ts";
import type { Check, FeatureContext, Workspace } from "../../sdk/feature.ts";
import { apply, type EditedFile, limitsOf, Unavailable } from "./apply.ts";
import { detect, foldersAbove, hasFormatter, type Setup } from "./detect.ts";

type Context = FeatureContext<"PostToolUse" | "Stop" | "SubagentStop">;
type FailureAnswer = Answer<"tellModel" | "tellUser">;

const maxFileBytes = 2 * 2 ** 20;

/** Only the project's own files: a repository inside it has tools and a trust of its own. */
function editedFile(name: string, { project }: Context): EditedFile[] {
  const file = realPath(name);
  const stats = statOf(file);
  if (!stats?.isFile() || stats.size > maxFileBytes) return [];
  const owner = findProject(dirname(file));
  const { root, key } = owner.repo ? owner : project;
  const path = key === project.key && pathWithin(root, file);
  return path && !/(^|\/)(node_modules|\.git)\//.test(path) ? [{ file, root, path }] : [];
}

const forFile = <Entry extends { files: string[] }>(entries: Entry[] | undefined, { path }: EditedFile): Entry[] =>
  entries?.filter(({ files }) => matcherOfGlobs(files)(path)) ?? [];

const digestOf = ({ file }: EditedFile): string | undefined => attempt(() => sha256(readFileSync(file)));

async function runOn(
  line: string,
  edited: readonly [EditedFile, ...EditedFile[]],
  context: Context,
): Promise<RunResult> {
  const placed = /\$\{?[@*1]/.test(line) ? line : `${line} "$@"`;
  const files = edited.map(({ file }) => file);
  const result = await runScript(placed, files, { ...limitsOf(context), cwd: edited[0].root });
  if (result.code === null || result.code === 126 || result.code === 127) {
    throw new Unavailable(`\`${line}\` ${failureOf(result, 300)}`);
  }
  return result;
}

/** Tells whoever can do something about a failure, once. */
async function reportingFailure(
  what: string,
  context: Context,
  work: () => Promise<unknown>,
): Promise<FailureAnswer[]> {
  try {
    await work();
    return [];
  } catch (error) {
    const text = clip(visible(messageOf(error)), 1500);
    if (!context.firstTime(text)) return [];
    return [error instanceof Unavailable ? tellUser(`Tenterhook: ${text}`) : tellModel(`${what}: ${text}`)];
  }
}

const unknownFormatter =
  "`format: auto` finds no formatter that it knows in this project, so edited files stay as written.";
const nameOne = "Name yours under `format.commands`.";

function noFormatter({ file, root }: EditedFile, { config, firstTime }: Context): FailureAnswer[] {
  const isSetUp = config.format?.commands?.length || foldersAbove(file, root).some(hasFormatter);
  // A monorepo can keep its formatters in its packages, and have none for the files at its top.
  if (isSetUp || !firstTime(`no formatter in ${root}`) || setsUpFormatter(root)) return [];
  return [tellUser(`Tenterhook: ${unknownFormatter} ${nameOne}`)];
}

const subfolders = (folder: string): string[] =>
  (attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name))
    .slice(0, 30)
    .map(({ name }) => join(folder, name));

const setsUpFormatter = (root: string): boolean =>
  [root, ...subfolders(root).flatMap((folder) => [folder, ...subfolders(folder)])].some(hasFormatter);

export function health({ config: { format }, project }: Workspace): Check[] {
  if (!format?.auto || format.commands?.length || setsUpFormatter(project.root)) return [];
  return [{ name: "format", status: "warning", message: unknownFormatter, fix: nameOne }];
}

function formatFile(edited: EditedFile, context: Context): Promise<FailureAnswer[]> | FailureAnswer[] {
  const { auto, commands } = context.config.format ?? {};
  const command = forFile(commands, edited).at(-1);
  const setup = !command && auto && detect("formatters", edited.file, edited.root);
  if (setup)
    return reportingFailure(`${setup.program} could not format ${edited.path}`, context, () =>
      apply(setup, [edited], context),
    );
  if (!command) return auto ? noFormatter(edited, context) : [];
  return reportingFailure(`${edited.path} could not be formatted`, context, async () => {
    const failure = failureOf(await runOn(command.run, [edited], context), 1000);
    if (failure) throw new Failure(`\`${command.run}\` ${failure}`);
  });
}

async function lint(edited: EditedFile, context: Context): Promise<FailureAnswer[]> {
  const said: FailureAnswer[] = [];
  for (const { run } of forFile(context.config.format?.lint, edited)) {
    if (!run) continue;
    const check = async (): Promise<void> => {
      const failure = failureOf(await runOn(run, [edited], context), 4000);
      if (failure) said.push(tellModel(`On ${edited.path}, \`${run}\` ${failure}`));
    };
    said.push(...(await reportingFailure(run, context, check)));
  }
  return said;
}

/** A linter's `fix` takes the place of the one that `auto` would find. */
function fixersOf(edited: EditedFile, { config: { format } }: Context): (string | Setup)[] {
  if (format?.fix === false) return [];
  const own = forFile(format?.lint, edited).flatMap(({ fix }) => fix ?? []);
  const setup = !own.length && format?.auto && detect("fixers", edited.file, edited.root);
  return setup ? [setup] : own;
}

export async function afterEdit(context: FeatureContext<"PostToolUse">): Promise<FailureAnswer[]> {
  const { call, state } = context;
  const files = call.kind === "write" ? call.paths.flatMap((name) => editedFile(name, context)) : [];
  const said: FailureAnswer[] = [];
  for (const edited of files) {
    const before = digestOf(edited);
    said.push(...(await formatFile(edited, context)));
    if (digestOf(edited) !== before)
      said.push(tellModel(`The project's formatter changed the layout of ${edited.path}.`));
    said.push(...(await lint(edited, context)));
  }
  const fixable = files.filter((edited) => fixersOf(edited, context).length).map(({ file }) => file);
  // A broken database costs the fixes, not the findings.
  const remember = async (): Promise<void> =>
    state.set("edited", [...new Set([...((await state.get<string[]>("edited")) ?? []), ...fixable])]);
  if (fixable.length) await remember().catch(logFailure(context.dirs, "format"));
  return said;
}

export async function atStop(context: FeatureContext<"Stop" | "SubagentStop">): Promise<Answer<"tellUser">[]> {
  const names = await context.state.get<string[]>("edited");
  if (!names) return [];
  await context.state.set("edited", undefined);
  const files = names.flatMap((name) => editedFile(name, context));
  const before = files.map(digestOf);
  const groups = new Map<string, { fixer: string | Setup; members: [EditedFile, ...EditedFile[]] }>();
  for (const edited of files) {
    for (const fixer of fixersOf(edited, context)) {
      const key = JSON.stringify([fixer, edited.root]);
      if (!groups.get(key)?.members.push(edited)) groups.set(key, { fixer, members: [edited] });
    }
  }
  const said: FailureAnswer[] = [];
  // A fixer fails on what it cannot fix. Holding the agent to that is a gate's job.
  for (const { fixer, members } of groups.values()) {
    const fix = (): Promise<unknown> =>
      typeof fixer === "string" ? runOn(fixer, members, context) : apply(fixer, members, context);
    said.push(...(await reportingFailure("", context, fix)));
  }
  const fixed = files.filter((edited, index) => digestOf(edited) !== before[index]);
  for (const edited of fixed) await formatFile(edited, context);
  const list = clip(visible(fixed.map(({ path }) => path).join(", ")), 200);
  if (fixed.length) said.push(tellUser(`Tenterhook applied lint fixes to ${plural(fixed.length, "file")}: ${list}`));
  return said.filter((answer) => answer.kind === "tellUser");
}
