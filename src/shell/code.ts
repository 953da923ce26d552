import { mayRun } from "./code-flow.ts";
import { databaseIn, serviceOperations } from "./code-services.ts";
import { type Language, type ProgramInput, setStringsAside } from "./code-strings.ts";
import { argumentsAt, assign, bindLoops, evaluateIn, loopsIn, type Vars } from "./code-values.ts";
import { LimitPassed } from "./scope.ts";

/** A call in another language that does something which the shell's programs also do. */
export interface Operation {
  does: "run" | "wipe" | "delete" | "read" | "write" | "open" | "copy" | "move" | "cd" | "print" | OnService;
  /** The arguments' values. A list gives several. */
  args: string[][];
  /** The folder that a command is started in, if the call names one. */
  cwd?: string;
  /** Where it stands in the code, for one on a service. */
  at?: number;
  /** It stands in a loop. */
  repeats?: boolean;
}

/** `purge` empties tables through a library, and `connect` names the database that it and `query` work on. */
type OnService = "query" | "purge" | "connect" | "request" | "cloud";

const operations: [Operation["does"], RegExp][] = [
  [
    "run",
    /^(system|popen[23]?|Popen|exec(Sync|File|FileSync|[lv]p?e?|ute|a)?|spawn(Sync|[lv]p?e?)?|create_subprocess_(shell|exec)|shell_exec|passthru|proc_open|capture[23]e?|check_(call|output)|get(status)?output|Command)$/,
  ],
  ["wipe", /^(rmtree|remove_tree|rm_rf?|remove_dir|remove_entry(_secure)?|rimraf(Sync)?|removeSync|emptyDir(Sync)?)$/],
  ["delete", /^(unlink(Sync)?|rm(Sync|_f)?|rmdir(Sync)?)$/],
  [
    "read",
    /^(readFile(Sync)?|readTextFile(Sync)?|createReadStream|read_(text|bytes|file|csv)|file_get_contents|readfile|slurp|dotenv_values|readLines|Pathname)$/,
  ],
  [
    "write",
    /^(writeFile(Sync)?|writeTextFile(Sync)?|createWriteStream|write_(text|bytes)|file_put_contents|truncate(Sync)?)$/,
  ],
  ["cd", /^chdir$/],
  ["open", /^(f?open|openSync)$/],
  ["copy", /^(copy(file|tree|2|File|FileSync)|cpSync|cp_r)$/],
  ["move", /^(rename(Sync)?)$/],
];

/** Names that are too common to count without what they are called on. */
const qualified: [Operation["does"], RegExp][] = [
  ["run", /^subprocess\.(run|call)$|^(run|call)$/],
  ["delete", /^(os|Deno|File)\.(remove|delete)$/],
  ["wipe", /^(fs|fse)\.remove$/],
  ["read", /^(File|IO|io|Bun)\.(read|readlines|binread|foreach|lines|file)$|^(file|fileinput\.input)$/],
  ["print", /^(print|puts|console\.log)$/],
  ["write", /^(File|IO|Bun)\.write$/],
  ["copy", /^(shutil|FileUtils|fs)\.(copy|cp)$/],
  ["move", /^(shutil\.move|FileUtils\.mv|os\.replace)$/],
];

/** These run a statement if they are given one, and several of them a command otherwise. */
const takesSql =
  /^(exec(ute)?(many|script|_sql|_driver_sql|_query|Sync|Multiple)?|run|do|query|raw|sql|prepare|unsafe|statement|unprepared|\$?(execute|query)Raw(Unsafe)?)$/;
const startsAsSql =
  /^\s*(--.*\s+)*(drop|delete|truncate(?!\s+-)|update|alter|select|insert|create|begin|with|set|pragma)\b/i;

const maxOperations = 2000;
const maxPrints = 20;

/** Names that an import or an assignment gives to another function or module. */
const renamesIn = (code: string): Map<string, string> =>
  new Map([
    ...[...code.matchAll(/\b(\w{1,40})(?: as (\w+)|: ?(\w+)(?=[\w\s,:]{0,200}\} ?= ?(?:require|await)))/g)].map(
      ([, name = "", a, b]) => [a ?? b ?? "", name] as const,
    ),
    ...[...code.matchAll(/\b(\w{1,40}) ?= ?\w+\.(\w+)(?=[;\n])/g)].map(
      ([, name = "", was = ""]) => [name, was] as const,
    ),
  ]);

/** What awk does through its pipes and redirections. */
function awkOperations(code: string, evaluate: (expression: string) => string[]): Operation[] {
  const each = (does: Operation["does"], pattern: RegExp): Operation[] =>
    [...code.matchAll(pattern)].map(([, a, b]) => ({ does, args: [evaluate(a ?? b ?? "")] }));
  const pipes = each("run", /(?<!\|)\|&?\s*(\0\d+\0)|(\0\d+\0|\b\w+)\s*\|&?\s*getline/g);
  const toShell = pipes.some(({ args }) => /^(\S*\/)?(ba)?sh$/.test(args[0]?.[0] ?? ""));
  return [
    ...pipes,
    ...each(toShell ? "run" : "print", /printf?[ (]*(\0[^;{}|>\n]{0,200})/g).slice(0, maxPrints),
    ...each("read", /getline[ \w]*<\s*(\0\d+\0|\w+)|ARGV\[\w+\] ?= ?(\0\d+\0)/g),
    ...each("write", /print[^;{}>]{0,200}>\s*(\0\d+\0)(?!\s*\))/g),
  ];
}

const callOrAssignment =
  /(?<![\w$])(?:([$\w]+)\s*=(?![=>~])|(?:([$\w]+)(?:\.|::|->))?([$\w]+)(\s*\(| +(?=[\0$]|[A-Z]+,)|(?=\0)))/g;

/**
 * Finds what a program does to files and which commands it starts, by the names of its calls. Strings and comments are
 * set aside first, so that a call which is only quoted is none.
 */
export function operationsIn(source: string, language: Language, given: ProgramInput, depth = 0): Operation[] {
  const { code, strings, slots } = setStringsAside(source, language, given);
  const vars: Vars = { values: new Map(), turns: new Set() };
  const loops = loopsIn(code);
  for (const name of new Set(loops.map(({ name }) => name))) bindLoops(name, loops, strings, vars);
  if (given.input !== undefined) vars.values.set("$0", [given.input]);
  const evaluate = (expression: string): string[] => evaluateIn(expression, strings, vars);
  const nested = (inner: string): Operation[] => (depth < 3 ? operationsIn(inner, language, given, depth + 1) : []);
  const found = slots.length ? nested(slots.join("\n")) : [];
  const renamed = renamesIn(code);
  const patterns = new Set([...code.matchAll(/\b(\w+) ?= ?(?:\/r\/|new RegExp)/g)].map(([, name]) => name));
  const startsCommands = /subprocess|system|popen|exec|spawn|invoke|fabric/i.test(source);
  const printed: Operation[] = [];
  for (const { 0: whole, 1: variable, 2: owner, 3: called = "", 4: opening = "", index } of code.matchAll(
    callOrAssignment,
  )) {
    const after = index + whole.length;
    if (found.length > maxOperations)
      throw new LimitPassed(`its code opens files or starts commands in more than ${maxOperations} places`);
    if (variable) {
      if (vars.values.size < 2000) assign(variable, argumentsAt(code, after, false)[0] ?? "", strings, vars);
      for (const { name, source } of loops) if (source === variable) bindLoops(name, loops, strings, vars);
      continue;
    }
    const name = (!owner && renamed.get(called)) || called;
    const full = owner ? `${renamed.get(owner) ?? owner}.${name}` : name;
    if (/^(append|push)$/.test(name) && vars.values.has(owner ?? "")) {
      vars.values.get(owner ?? "")?.push(...evaluate(argumentsAt(code, after, true)[0] ?? "").slice(0, 20));
      for (const { name, source } of loops) if (source === owner) bindLoops(name, loops, strings, vars);
      continue;
    }
    if (full === "eval" || full === "Function" || (full === "exec" && language === "python")) {
      found.push(...nested(evaluate(argumentsAt(code, after, true)[0] ?? "")[0] ?? ""));
      continue;
    }
    // Paramiko's and node-ssh's, and Fabric's on a connection.
    if (
      /^exec_?[cC]ommand$/.test(name) ||
      (/^(run|sudo)$/.test(name) && code[index + whole.length - name.length - 2] === "." && /\bfabric\b/.test(code))
    ) {
      const [line = ""] = evaluate(argumentsAt(code, after, true)[0] ?? "");
      found.push({ does: "run", args: [["ssh", "a server", line]] });
      continue;
    }
    const statements = takesSql.test(name) ? evaluate(argumentsAt(code, after, opening.endsWith("("))[0] ?? "") : [];
    if (startsAsSql.test(statements[0] ?? "")) {
      found.push({ does: "query", args: [statements], at: index });
      continue;
    }
    const does = (operations.find(([, names]) => names.test(name)) ??
      qualified.find(([, names]) => names.test(full)))?.[0];
    if (!does || patterns.has(owner) || (does === "print" && (printed.length >= maxPrints || language === "awk")))
      continue;
    // A bare `run` is the program's own function, which starts nothing unless the program can.
    if (/^(run|call)$/.test(full) && !startsCommands) continue;
    if (/(def|function|sub) $|\/[a-z]*\.$/.test(code.slice(Math.max(0, index - 9), index))) continue;
    const written = argumentsAt(code, after, opening.endsWith("("));
    // With pathlib, the file is what the method is called on.
    const receiver =
      language === "python" &&
      /^(read_(text|bytes)|write_|unlink|open|rename)/.test(name) &&
      !/^(os|io|gzip|codecs)$/.test(owner ?? "") &&
      (owner ??
        code
          .slice(Math.max(0, index - 200), index)
          .match(/(\(?(?:Path\(|\0)[^;\n=]*\))\.$/)?.[1]
          ?.replace(/^.*(?=Path\()/, ""));
    const args = [
      ...(receiver ? [receiver] : []),
      ...written
        .map((arg) => arg.match(/^\{.*?\b(?:cmd|args): ?(\[.*\])/s)?.[1] ?? arg)
        .filter((arg, at) => !at || !/^\{|^(?!mode)\w+\s*[=:]/.test(arg)),
    ].map(evaluate);
    const recursive = /recursive\s*[:=]\s*(true|!0|1|T\b)/i.test(written.join());
    if (name.startsWith("rmdir") && !recursive) continue;
    // These take the program's file and then its name, and `spawn` a mode before both.
    const skipped = /^exec[lv]/.test(name) ? 1 : /^spawn[lv]/.test(name) ? 2 : 0;
    const folder = written.join().match(/\bcwd ?[=:] ?(\0\d+\0)\s*(?:[,}]|$)/)?.[1];
    (does === "print" ? printed : found).push({
      does: recursive && does === "delete" ? "wipe" : does,
      args: args.slice(skipped),
      cwd: folder && evaluate(folder)[0],
    });
  }
  if (language === "awk") return [...found, ...printed, ...awkOperations(code, evaluate)];
  const all = [...found, ...serviceOperations(code, strings, evaluate, given.onDisk)].filter(
    ({ at }) => at === undefined || !given.onDisk || mayRun(code, strings, given.argv, at),
  );
  const database = all.some(({ does }) => does === "query" || does === "purge") && databaseIn(code, strings, evaluate);
  return [...all, ...printed, ...(database ? [{ does: "connect" as const, args: [[database]] }] : [])];
}
