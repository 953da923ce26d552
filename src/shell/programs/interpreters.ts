import { realpathSync } from "node:fs";
import { attempt } from "../../lib/errors.ts";
import { residentCache } from "../../lib/resident.ts";
import { type Operation, operationsIn } from "../code.ts";
import type { Language } from "../code-strings.ts";
import { type Invocation, inFolder, outputOf, type Program, type Programs, reads, writes } from "../invocation.ts";
import { has, lastValue, parseOptions, valuesOf } from "../options.ts";
import { contentOf, type Scope, spend } from "../scope.ts";
import { downloaded, isKnown } from "../unknown.ts";
import { noteSecretArguments } from "./readers.ts";
import { openCode } from "./shells.ts";

/** Follows an operation as the shell command that does the same. */
function follow(it: Invocation, { does, args, cwd, repeats }: Operation, outer: Partial<Scope>): void {
  const changes = { ...outer, ...inFolder(it, cwd) };
  const home = it.scope.elsewhere ? "~" : it.scope.progress.home;
  const values = args.flat().map((value) => value.replace(/^~(?=\/|$)/, home));
  const [first = "", second = ""] = values;
  // The first argument has several values if it is a loop's variable.
  const paths = values.slice(0, args[0]?.length);
  const onDisk = Boolean(changes.script ?? it.scope.script);
  const run = (...argv: string[]): unknown => it.run(argv, changes);
  if (does === "request") return void it.run(["curl", ...values], { ...changes, repeats: repeats || it.scope.repeats });
  if (does === "cloud") return void run("sdk", first);
  // A program on disk is read without knowing which of its lines will run, and it may load its own secrets.
  if (onDisk && (!/^(run|wipe)$/.test(does) || !isKnown(first))) return;
  if (does === "run") {
    const count = it.scope.progress.problems.length;
    if (values.length > 1 && !/\s/.test(first)) run(...values);
    else it.shell(first, changes);
    // A method of the same name, such as a regular expression's `exec`, is given text that is no shell.
    it.scope.progress.problems.length = count;
  } else if (does === "wipe") run("rm", "-r", "--", ...paths);
  else if (does === "delete") run("rm", "--", ...paths);
  else if (does === "copy" || does === "move") run(...(does === "copy" ? ["cp", "-r"] : ["mv"]), "--", first, second);
  else if (does === "write") writes(it, paths);
  else if (does === "read") reads(it, paths);
  else if (does === "cd") Object.assign(it.scope, inFolder(it, first));
  else {
    // Perl's `open` takes a handle first, and its mode stands before the path.
    const isPerl = it.command.program === "perl";
    const [, mode = "", path = ""] = isPerl
      ? (values
          .slice(1)
          .join("")
          .match(/^([<>+]*)\s*(.*)/s) ?? [])
      : ["", values[paths.length], first];
    const opened = isPerl ? [path] : paths;
    if (isPerl && /^-?\||\|$/.test(path)) it.shell(path.replace(/^-?\|-?|\|$/g, ""), changes);
    else if (/^([wax]|>|r.?\+)/.test(mode)) writes(it, opened, { how: /^(w|>$)/.test(mode) ? "replace" : "append" });
    else reads(it, opened);
  }
}

/** Follows what code does to a database as the programs `sql` and `orm`, which stand for its library. */
function followQueries(it: Invocation, operations: readonly Operation[], changes: Partial<Scope>): void {
  const valuesOf = (kind: Operation["does"]): string[] =>
    operations.flatMap(({ does, args }) => (does === kind ? args.flat() : []));
  const [database] = valuesOf("connect");
  const inner = { ...changes, exported: { ...it.scope.exported, ...(database && { DATABASE_URL: database }) } };
  if (valuesOf("query").length) it.run(["sql", ...valuesOf("query")], inner);
  if (valuesOf("purge").length) it.run(["orm", ...valuesOf("purge")], inner);
}

const knownOperations = residentCache<Operation[]>("shell.script-operations", 20);

/** Follows code in another language: given in the line, in a file, or else on the input. Gives what it is seen to print. */
export function runCode(
  it: Invocation,
  language: Language,
  given: { code?: string; file?: string; args?: string[] },
): string | undefined {
  const { file = "-", args = [] } = given;
  const opened = given.code === undefined ? openCode(it, file) : { code: given.code, changes: {} };
  if (!opened) return;
  const { code, changes } = opened;
  if (code.trimStart().startsWith(downloaded)) return void it.note({ kind: "run", path: downloaded, downloaded: true });
  spend(it.scope.progress, 0, code.length * 10);
  if (/\bfork(\(\))? while\b|while (True|1): ?os\.fork\(\)/.test(code.replace(/"[^"]*"/g, "")) && !changes.script)
    it.command.forksItself = true;
  const find = (): Operation[] =>
    operationsIn(code, language, {
      argv: args,
      onDisk: Boolean(changes.script),
      vars: changes.script ? {} : it.scope.exported,
      input: language === "awk" && !changes.script ? it.scope.stdin?.slice(0, 10_000) : undefined,
    });
  const operations = changes.script ? knownOperations(`${it.path(file)}\0${args}`, code, find) : find();
  const { cwd } = it.scope;
  const printed: string[] = [];
  const rehearses = args.some((arg) => /^--(dry-?run|help)$/.test(arg));
  for (const operation of operations) {
    if (operation.at !== undefined && rehearses) continue;
    if (operation.does === "print") printed.push(operation.args.flat().join(" "));
    else if (!/^(query|purge|connect)$/.test(operation.does)) follow(it, operation, changes);
  }
  if (!rehearses) followQueries(it, operations, changes);
  it.scope.cwd = cwd;
  return printed.length && it.scope.piped && !changes.script ? `${[...printed, outputOf(it)].join("\n")}\n` : undefined;
}

/** Whether a script is Tenterhook's command line, wherever that is installed. */
function isTenterhook(it: Invocation, file: string): boolean {
  const path = attempt(() => realpathSync.native(it.path(file))) ?? it.path(file);
  const folder = path.match(/^(.*)\/(?:dist\/cli(?:\.c?js)?|src\/cli\/main\.ts)$/)?.[1];
  if (folder === undefined) return path.endsWith("/tenterhook");
  return (
    /\/tenterhook(\/(current|runtime\/[^/]+))?$/.test(folder) ||
    /"name":\s*"tenterhook"/.test(contentOf(it.scope, `${folder}/package.json`) ?? "")
  );
}

/** Follows an interpreter's script. One that is a tool's command line also counts as that tool. */
export function runFile(it: Invocation, language: Language, [file, ...args]: readonly string[]): string | undefined {
  if (file && language === "js" && isTenterhook(it, file)) return it.run(["tenterhook", ...args]);
  const tool = file?.match(
    /(?:^|\/)(manage\.py|artisan|rails|console|ace|yii|spark|craft|cake|occ|magento)$|node_modules\/\.bin\/([\w-]+)$/,
  );
  noteSecretArguments(it);
  if (tool) it.run([tool[1] ?? tool[2] ?? "", ...args]);
  return runCode(it, language, { file, args });
}

const python: Program = (it) => {
  const end = it.args.findIndex((arg) => /^-[a-zA-Z]*[cm]$/.test(arg));
  const options = parseOptions(end < 0 ? it.args : it.args.slice(0, end + 2), "-c -m -W -X", true);
  const args = end < 0 ? [] : it.args.slice(end + 2);
  const [code, name] = [lastValue(options, "-c"), lastValue(options, "-m")];
  if (code !== undefined) return runCode(it, "python", { code, args });
  if (name) return it.run([/^(json\.tool|base64)$/.test(name) ? "less" : name, ...args]);
  return has(options, "-V --version -h") ? undefined : runFile(it, "python", [...options.operands, ...args]);
};

/** An interpreter that takes code as the value of `flags`. */
const evaluates =
  (language: Language, flags: string, valued = ""): Program =>
  (it) => {
    const options = parseOptions(it.args, `${flags} ${valued}`, true);
    const code = valuesOf(options, flags);
    if (code.length) return runCode(it, language, { code: code.join("\n"), args: options.operands });
    return has(options, "-v --version -c --check -l") && !options.operands[1]
      ? undefined
      : runFile(it, language, options.operands);
  };

const node: Program = (it) => {
  const args = it.args.map((arg, at) =>
    /^(-p|--print)$/.test(arg) && !/^(-e|--eval)$/.test(it.args[at + 1] ?? "") ? "-e" : arg,
  );
  const script = lastValue(parseOptions(args, "--run", true), "--run");
  if (script) return it.run(["npm", "run", script]);
  return evaluates(
    "js",
    "-e --eval --print",
    "--max-old-space-size --stack-size --conditions --title -r --require --import --loader --env-file --input-type -C",
  )({ ...it, args });
};

/** Perl and Ruby, whose `-n`, `-p` and `-i` make a filter of a one-liner. */
const filters =
  (language: Language): Program =>
  (it) => {
    const args = it.args
      .filter((arg) => !/^-[MmIrF]./.test(arg))
      .map((arg) => arg.replace(/^(-[a-z\d]*i)[.~]\S*$/, "$1"));
    const options = parseOptions(args, "-e -E -I -r", true);
    if (has(options, "-i")) writes(it, options.operands, { how: "edit" });
    else if (has(options, "-n -p") || /<>|ARGF/.test(valuesOf(options, "-e -E").join())) reads(it, options.operands);
    return evaluates(language, "-e -E", "-I -r")({ ...it, args });
  };

const awk: Program = (it) => {
  const options = parseOptions(it.args, "-F -v -f -e -i --source --file", true);
  const inline = has(options, "-f --file -e --source")
    ? valuesOf(options, "-e --source")
    : options.operands.splice(0, 1);
  const paths = options.operands.filter((word) => !/^\w+=/.test(word));
  if (lastValue(options, "-i") === "inplace") writes(it, paths, { how: "edit" });
  else reads(it, paths);
  const programs = valuesOf(options, "-f --file");
  reads(it, programs, { how: "load" });
  const settings = valuesOf(options, "-v").map((setting) =>
    setting.replace(/=(.*)/s, (_, text) => `=${JSON.stringify(text)}`),
  );
  for (const file of programs) runCode(it, "awk", { file });
  return runCode(it, "awk", { code: [...settings, ...inline].join("\n") });
};

export const interpreters: Programs = {
  "python pypy py ipython": python,
  "node nodejs tsx ts-node jiti zx": node,
  deno(it) {
    const [action, first, ...args] = parseOptions(it.args).operands;
    if (action === "eval") runCode(it, "js", { code: first ?? "", args });
    if (action === "run") runFile(it, "js", [first ?? "-", ...args]);
  },
  perl: filters("perl"),
  "ruby jruby": filters("ruby"),
  php: evaluates("php", "-r", "-d -S -t"),
  "lua luajit": evaluates("lua", "-e"),
  "rscript julia groovy elixir": evaluates("other", "-e"),
  osascript(it) {
    for (const [, line = ""] of it.args.join("\n").matchAll(/do (?:shell )?script "((?:[^"\\]|\\.)*)"/g))
      it.shell(line.replace(/\\(.)/g, "$1"));
  },
  "awk gawk mawk nawk": awk,
};
