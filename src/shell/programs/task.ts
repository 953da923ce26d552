import { posix } from "node:path";
import { attempt } from "../../lib/errors.ts";
import { ancestors } from "../../lib/git/repo.ts";
import { joinPath, resolvePath } from "../../lib/paths.ts";
import { residentCache } from "../../lib/resident.ts";
import { isRecord, shellQuote } from "../../lib/text/text.ts";
import { type Invocation, inFolder, type Program } from "../invocation.ts";
import { has, lastValue, parseOptions } from "../options.ts";
import { lookUp } from "../parameters.ts";
import { contentOf, spend } from "../scope.ts";
import { isKnown, unknown } from "../unknown.ts";
import { entering, followRecipe } from "./shells.ts";

type Fields = Record<string, unknown>;
type Vars = Record<string, string>;

interface Taskfile {
  path: string;
  fields: Fields;
  /** The folder that its tasks run in. */
  cwd: string;
}

const fieldsOf = (value: unknown): Fields => (isRecord(value) ? value : {});
const listOf = (value: unknown): unknown[] => [value ?? []].flat();

/** The analysis cannot wait for an import, and few lines need YAML. The build turns `require` into a module that starts on first use. */
const parseYaml = (text: string): unknown =>
  (require("yaml") as typeof import("yaml")).parse(text, { merge: true, logLevel: "error" });

const parsed = residentCache<Fields>("shell.taskfiles", 20);
const namesIn = (folder: string): string[] =>
  ["Taskfile", "taskfile", "Taskfile.dist"].flatMap((name) =>
    [".yml", ".yaml"].map((end) => joinPath(folder, name + end)),
  );

function open(it: Invocation, paths: readonly string[], cwd?: string): Taskfile | undefined {
  for (const path of paths) {
    const text = contentOf(it.scope, path);
    if (text)
      return {
        path,
        cwd: cwd ?? posix.dirname(path),
        fields: parsed(path, text, () => fieldsOf(attempt(() => parseYaml(text)))),
      };
  }
  return undefined;
}

/** Of Go's templates, a variable and its `default` are followed. Any other action gives an unknown. */
function expand(it: Invocation, text: string, vars: Vars): string {
  const expanded = text.replace(/\{\{-?([^{}]*?)-?\}\}/g, (_, action: string) => {
    const [, name, fallback] = action.trim().match(/^\.(\w+)(?: *\| *default +"([^"]*)")?$/) ?? [];
    if (name) return vars[name] ?? lookUp(it.scope, name)?.[0] ?? fallback ?? unknown(name);
    return /^\s*(if|else|end|range|with)\b/.test(action) ? "" : unknown("value");
  });
  spend(it.scope.progress, 1, expanded.length);
  return expanded;
}

function withVars(it: Invocation, vars: Vars, declared: unknown): Vars {
  const all = { ...vars };
  for (const [name, value] of Object.entries(fieldsOf(declared))) {
    const line = fieldsOf(value).sh;
    if (typeof line === "string")
      all[name] = it.shell(expand(it, line, all), { consumed: true, script: "the Taskfile" }).trim();
    else all[name] = typeof value === "object" ? unknown(name) : expand(it, String(value), all);
  }
  return all;
}

/** `given` holds the variables of the command line or of the calling task, which only a task's own replace. */
function follow(it: Invocation, file: Taskfile, goal: string, given: Vars): void {
  const { path, fields } = file;
  const tasks = fieldsOf(fields.tasks);
  const name =
    goal in tasks ? goal : Object.keys(tasks).find((each) => listOf(fieldsOf(tasks[each]).aliases).includes(goal));
  const changes = entering(it.scope, `${path}#${name ?? goal}`, `the task "${name ?? goal}"`);
  if (!changes) return;
  const inside = { ...it, scope: { ...it.scope, inside: changes.inside ?? [] } };
  const folder = posix.dirname(path);
  const outer = { ...withVars(it, { ROOT_DIR: folder, ...given, TASKFILE_DIR: folder }, fields.vars), ...given };
  if (name === undefined) {
    const [namespace = "", ...rest] = goal.split(":");
    const entry = fieldsOf(fields.includes)[namespace];
    const { taskfile = entry, dir, vars } = fieldsOf(entry);
    const place = typeof taskfile === "string" ? resolvePath(folder, expand(it, taskfile, outer)) : undefined;
    const included =
      place && open(it, [place, ...namesIn(place)], typeof dir === "string" ? resolvePath(folder, dir) : file.cwd);
    if (included) follow(inside, included, rest.join(":") || "default", withVars(it, outer, vars));
    return;
  }
  const task = isRecord(tasks[name]) ? tasks[name] : { cmds: tasks[name] };
  const vars = withVars(it, { ...outer, TASK: name }, task.vars);
  const cwd = resolvePath(file.cwd, expand(it, String(task.dir ?? "."), vars));
  const declared = Object.keys({ ...fieldsOf(fields.env), ...fieldsOf(task.env) });
  const values = withVars(it, withVars(it, vars, fields.env), task.env);
  const env = Object.fromEntries(declared.map((key) => [key, values[key] ?? ""]));
  const shellVars = Object.assign(
    Object.create(it.scope.vars),
    Object.fromEntries(declared.map((key) => [key, [env[key]]])),
  );
  const needs = listOf(task.deps).map((need) => (isRecord(need) ? need : { task: need }));
  for (const step of [...needs, ...listOf(task.cmds ?? task.cmd)]) {
    const action = fieldsOf(step).defer ?? step;
    const { cmd = action, task: called, vars: passed } = fieldsOf(action);
    if (typeof called === "string") follow(inside, file, expand(it, called, vars), withVars(it, vars, passed));
    else if (typeof cmd === "string")
      followRecipe(it, [expand(it, cmd, vars)], {
        ...changes,
        cwd,
        vars: shellVars,
        exported: { ...it.scope.exported, ...env },
        args: ["sh"],
      });
  }
}

export const task: Program = (it) => {
  const options = parseOptions(it.args, "-d --dir -t --taskfile -C --concurrency -o --output -I --interval");
  const cwd = inFolder(it, lastValue(options, "-d --dir")).cwd ?? it.scope.cwd;
  if (
    has(options, "-n --dry -l --list -a --list-all --summary --status -i --init -h --help --version") ||
    !isKnown(cwd)
  )
    return;
  const named = lastValue(options, "-t --taskfile");
  const file = open(it, named ? [it.path(named), ...namesIn(it.path(named))] : [...ancestors(cwd)].flatMap(namesIn));
  const { operands, dashes = operands.length } = options;
  const words = operands.slice(0, dashes);
  const given = Object.fromEntries(words.flatMap((word) => (word.includes("=") ? [word.split(/=(.*)/s, 2)] : [])));
  const goals = words.filter((word) => !word.includes("="));
  const vars = { ...given, CLI_ARGS: operands.slice(dashes).map(shellQuote).join(" "), USER_WORKING_DIR: it.scope.cwd };
  if (file) for (const goal of goals.length ? goals : ["default"]) follow(it, file, goal, vars);
};
