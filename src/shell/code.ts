import { type Language, type ProgramInput, setStringsAside } from "./code-strings.ts";
import { LimitPassed } from "./scope.ts";
import { unknown } from "./unknown.ts";

/** A call in another language that does something which the shell's programs also do. */
export interface Operation {
  does: "run" | "wipe" | "delete" | "read" | "write" | "open" | "copy" | "move" | "query" | "cd" | "print";
  /** The arguments' values. A list gives several. */
  args: string[][];
  /** The folder that a command is started in, if the call names one. */
  cwd?: string;
}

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
  ["query", /^(executescript|query|raw|\$?(execute|query)Raw(Unsafe)?)$/],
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

const maxOperations = 2000;
const maxPrints = 20;

/** Splits at the commas that are outside brackets, up to the bracket that closes the list or the end of the statement. */
function argumentsAt(code: string, start: number, bracketed: boolean): string[] {
  const args = [""];
  let depth = 0;
  for (const character of code.slice(start, start + 1000)) {
    if ("([{".includes(character)) depth++;
    if ((")]}".includes(character) && --depth < 0) || (!bracketed && !depth && ";\n".includes(character))) break;
    if (character === "," && !depth) args.push("");
    else args[args.length - 1] += character;
  }
  return args.map((arg) => arg.trim()).filter(Boolean);
}

type Vars = Map<string, string[]>;

/** An expression's value, or the values of a list. */
function evaluateIn(expression: string, strings: readonly string[], vars: Vars): string[] {
  const text = expression.replace(/^\w+\s*=(?!=)|^\*/, "").trim();
  const itemsAt = (start: number): string[] =>
    argumentsAt(text, start, true).flatMap((item) => evaluateIn(item, strings, vars).slice(0, 20));
  const joined = text.match(/^\0(\d+)\0\.join\(\[/);
  if (joined) return [itemsAt(joined[0].length).join(strings[Number(joined[1])]).slice(0, 10_000)];
  if (/^\[|^\([^()]*,[^()]*\)$/.test(text)) return itemsAt(1).slice(0, 200);
  if (/mk[ds]temp|tmpdir|Temporary|gettempdir/.test(text)) return ["/tmp/tmp.XXXXXX"];
  const whole = vars.get(text.replace(/\.name$/, ""));
  if (whole) return whole;
  const single = (name: string): string => {
    const [value, other] = vars.get(name) ?? [];
    return value === undefined || other !== undefined ? unknown(name) : value;
  };
  const pieces = [...text.replace(/require\(\0\d+\0\)/g, "").matchAll(/\0(\d+)\0|([$\w]+)(?![$\w]*\s*[(.])/g)].map(
    ([, n, name = ""]) =>
      n === undefined
        ? single(name)
        : (strings[Number(n)] ?? "").replace(/\x01([^\x01]*)\x01/g, (_, slot) => single(slot)),
  );
  const filled = /^\0\d+\0\s*(%|\.format\()|^sprintf\(/.test(text)
    ? pieces.shift()?.replace(/%[sd]|\{\w*\}/g, () => pieces.shift() ?? unknown("value"))
    : pieces.join(/join|resolve|Path\(|\//.test(text) ? "/" : "");
  const value = filled?.slice(0, 10_000) || unknown("value");
  return /\.split\(/.test(text) ? value.trim().split(/\s+/) : [value];
}

const loopOrWith =
  /\bfor\s*\(?(?:(?:const|let|var) )?(\w+) (?:in|of) (\[[^\]]{0,500}\]|\(\0[^)]{0,500}\)|[\w.()\0]{0,80}glob\(\0\d+\0\)|)|(\[[^[\]]{0,500}\])\.(?:forEach|map)\(\(?(\w+)|(Temporary)\w+\([^()]{0,200}\) as (\w+)/g;

/** Variables that run through a list or a pattern that is written out, or that hold a temporary file. */
function loopVars(code: string, strings: readonly string[]): Vars {
  const vars: Vars = new Map();
  for (const [, a, over, list, b, temporary, c] of code.matchAll(loopOrWith)) {
    const name = a ?? b ?? c ?? "";
    const source = over ?? list ?? temporary ?? "";
    const values = evaluateIn(source, strings, new Map()).map((value) =>
      source.includes("rglob(") ? value.replace(/[^/]*$/, "**/$&") : value,
    );
    vars.set(name, [...new Set([...(vars.get(name) ?? []), ...values])].slice(0, 20));
  }
  return vars;
}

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
  const vars = loopVars(code, strings);
  if (given.input !== undefined) vars.set("$0", [given.input]);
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
      if (vars.size < 2000) vars.set(variable, evaluate(argumentsAt(code, after, false)[0] ?? ""));
      continue;
    }
    const name = (!owner && renamed.get(called)) || called;
    const full = owner ? `${renamed.get(owner) ?? owner}.${name}` : name;
    if (full === "eval" || full === "Function" || (full === "exec" && language === "python")) {
      found.push(...nested(evaluate(argumentsAt(code, after, true)[0] ?? "")[0] ?? ""));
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
    const recursive = /recursive\s*:\s*(true|!0|1)/.test(written.join());
    if (name.startsWith("rmdir") && !recursive) continue;
    const isQuery =
      does === "run" &&
      /^exec(ute)?$/.test(name) &&
      /^\s*(drop|delete|truncate\s+table|update|alter|select|insert|create)\s/i.test(args[0]?.[0] ?? "");
    // These take the program's file and then its name, and `spawn` a mode before both.
    const skipped = /^exec[lv]/.test(name) ? 1 : /^spawn[lv]/.test(name) ? 2 : 0;
    const folder = written.join().match(/\bcwd ?[=:] ?(\0\d+\0)\s*(?:[,}]|$)/)?.[1];
    (does === "print" ? printed : found).push({
      does: isQuery ? "query" : recursive && does === "delete" ? "wipe" : does,
      args: args.slice(skipped),
      cwd: folder && evaluate(folder)[0],
    });
  }
  return [...found, ...printed, ...(language === "awk" ? awkOperations(code, evaluate) : [])];
}
