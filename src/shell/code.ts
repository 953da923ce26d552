import { decodeEscapes } from "./programs/text.ts";
import { LimitPassed } from "./scope.ts";
import { unknown } from "./unknown.ts";

export type Language = "python" | "js" | "ruby" | "perl" | "php" | "lua" | "awk" | "other";

/** A call in another language that does something which the shell's programs also do. */
export interface Deed {
  does: "run" | "wipe" | "delete" | "read" | "write" | "open" | "copy" | "move" | "query";
  /** The arguments' values. A list gives several. */
  args: string[][];
}

const deeds: [Deed["does"], RegExp][] = [
  [
    "run",
    /^(system|popen[23]?|Popen|exec(Sync|File|FileSync|[lv]p?e?|ute|a)?|spawn(Sync)?|shell_exec|passthru|proc_open|capture[23]e?|check_(call|output)|get(status)?output|Command)$/,
  ],
  ["wipe", /^(rmtree|remove_tree|rm_rf?|remove_dir|remove_entry(_secure)?|rimraf(Sync)?|removeSync|emptyDir(Sync)?)$/],
  ["delete", /^(unlink(Sync)?|rm(Sync|_f)?|rmdir(Sync)?)$/],
  [
    "read",
    /^(readFile(Sync)?|readTextFile(Sync)?|createReadStream|read_(text|bytes|file|csv)|file_get_contents|readfile|slurp|dotenv_values|readLines)$/,
  ],
  [
    "write",
    /^(writeFile(Sync)?|writeTextFile(Sync)?|createWriteStream|write_(text|bytes)|file_put_contents|truncate(Sync)?)$/,
  ],
  ["open", /^(f?open|openSync)$/],
  ["copy", /^(copy(file|tree|2|File|FileSync)|cpSync|cp_r)$/],
  ["move", /^(rename(Sync)?)$/],
  ["query", /^(executescript|query|raw|\$?(execute|query)Raw(Unsafe)?)$/],
];

/** Names that are too common to count without what they are called on. */
const qualified: [Deed["does"], RegExp][] = [
  ["run", /^subprocess\.(run|call)$|^(run|call)$/],
  ["delete", /^(os|Deno|File)\.(remove|delete)$/],
  ["wipe", /^(fs|fse)\.remove$/],
  ["read", /^(File|IO|io|Bun)\.(read|readlines|binread|foreach|lines|file)$|^file$/],
  ["write", /^(File|IO|Bun)\.write$/],
  ["copy", /^(shutil|FileUtils|fs)\.(copy|cp)$/],
  ["move", /^(shutil\.move|FileUtils\.mv|os\.replace)$/],
];

const maxDeeds = 2000;

const single = String.raw`'(?:[^'\\]|\\[\s\S])*'|"(?:[^"\\]|\\[\s\S])*"`;
const ticks = "`(?:[^`\\\\]|\\\\[^])*`";
const lexemes: Partial<Record<Language, RegExp>> = {
  python: new RegExp(String.raw`#.*|(?:\b[rbfRBF]{1,2})?(?:"""[\s\S]*?"""|'''[\s\S]*?'''|${single})`, "g"),
  js: new RegExp(String.raw`//.*|/\*[\s\S]*?\*/|${single}|${ticks}`, "g"),
};
const otherLexemes = new RegExp(
  String.raw`(?<![$\w])#(?!\{).*|${single}|${ticks}|(?:%[xqQ]?|\bq[xq]?)(?:\([^()]*\)|\{[^{}]*\})`,
  "g",
);

const home = /Path\.home\(\)|(?:require\(\0\d+\0\)\.|os\.)?homedir\(\)|Dir\.home|process\.env\.HOME|\$ENV\{HOME\}/g;
const here = /os\.getcwd\(\)|Path\.cwd\(\)|process\.cwd\(\)|Dir\.pwd/g;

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

/**
 * Finds what a program does to files and which commands it starts, by the names of its calls. Strings and comments are
 * set aside first, so that a call which is only quoted is none.
 */
export function deedsIn(source: string, language: Language, argv: readonly string[], depth = 0): Deed[] {
  const strings: string[] = [];
  const vars = new Map<string, string[]>();
  const hold = (text: string): string => `\0${strings.push(text) - 1}\0`;
  const code = source
    .replace(lexemes[language] ?? otherLexemes, (lexeme, at: number) => {
      if (/^(#|\/[/*])/.test(lexeme)) return "";
      const [opening = ""] = lexeme.match(/^[a-zA-Z%]*(?:"""|'''|[\s\S])/) ?? [];
      const body = lexeme.slice(opening.length, opening.endsWith('"""') || opening.endsWith("'''") ? -3 : -1);
      const slots = /^\w*f/i.test(opening)
        ? /\{([^{}]*)\}/g
        : /^['q]/.test(opening) && language !== "js"
          ? /$^/g
          : /[$#]\{([^{}]*)\}/g;
      const held = hold(decodeEscapes(body.replace(/\\(["'`])/g, "$1")).replace(slots, (_, name) => `\x01${name}\x01`));
      const runs = language === "js" ? source[at - 1] === "$" : /^(`|%x|qx)/.test(opening);
      return runs ? ` system(${held})` : held;
    })
    .replace(
      /\[\0(\d+)\0\](?=\()|getattr\(([\w.]+), ?\0(\d+)\0\)/g,
      (_, a, owner = "", b) => `${owner}.${strings[a ?? b]?.replace(/\W/g, "")}`,
    )
    .replace(home, () => hold("~"))
    .replace(here, () => hold("."))
    .replace(/(?:base64\.)?(?:b64decode|atob)\(\0(\d+)\0\)|Buffer\.from\(\0(\d+)\0, ?\0\d+\0\)/g, (_, a, b) =>
      hold(Buffer.from(strings[a ?? b] ?? "", "base64").toString()),
    )
    .replace(/dotenv_values\(\)/g, () => `dotenv_values(${hold(".env")})`)
    .replace(/\b(?:my|glob) (?=[$\0])/g, "")
    .replace(/(?:os\.environ|ENV|getenv|environ\.get)[[(]\0(\d+)\0[\])]/g, (_, n) =>
      hold(strings[n] === "HOME" ? "~" : unknown(strings[n] ?? "")),
    )
    .replace(/(?:sys|process)\.argv\[(\d)\]/g, (_, n) => hold(argv[n - 1] ?? unknown("argument")));

  function evaluate(expression: string): string[] {
    const text = expression.replace(/^\w+\s*=(?!=)/, "").trim();
    if (/^\[/.test(text)) return argumentsAt(text, 1, true).map((item) => evaluate(item)[0] ?? "");
    if (/mk[ds]temp|tmpdir|Temporary|gettempdir/.test(text)) return ["/tmp/tmp.XXXXXX"];
    if (vars.has(text)) return vars.get(text) ?? [];
    const pieces = [...text.replace(/require\(\0\d+\0\)/g, "").matchAll(/\0(\d+)\0|([$\w]+)(?![$\w]*\s*[(.])/g)].map(
      ([, n, name = ""]) =>
        n === undefined
          ? (vars.get(name)?.[0] ?? unknown(name))
          : (strings[Number(n)] ?? "").replace(
              /\x01([^\x01]*)\x01/g,
              (_, slot) => vars.get(slot)?.[0] ?? unknown(slot),
            ),
    );
    const value = pieces.join(/join|resolve|Path\(|\//.test(text) ? "/" : "").slice(0, 10_000) || unknown("value");
    return /\.split\(/.test(text) ? value.trim().split(/\s+/) : [value];
  }

  const found: Deed[] = [];
  const renamed = new Map(
    [...code.matchAll(/\b(\w{1,40})(?: as (\w+)|: ?(\w+)(?=[\w\s,:]{0,200}\} ?= ?(?:require|await)))/g)].map(
      ([, name = "", a, b]) => [a ?? b, name],
    ),
  );
  const callOrAssignment = /(?<![\w$])(?:([$\w]+)\s*=(?![=>~])|(?:([$\w]+)(?:\.|::|->))?([$\w]+)(\s*\(| +(?=[\0$])))/g;
  for (const { 0: whole, 1: variable, 2: owner, 3: called = "", 4: opening = "", index } of code.matchAll(
    callOrAssignment,
  )) {
    const after = index + whole.length;
    if (found.length > maxDeeds)
      throw new LimitPassed(`its code opens files or starts commands in more than ${maxDeeds} places`);
    if (variable) {
      if (vars.size < 2000) vars.set(variable, evaluate(argumentsAt(code, after, false)[0] ?? ""));
      continue;
    }
    const name = (!owner && renamed.get(called)) || called;
    const full = owner ? `${renamed.get(owner) ?? owner}.${name}` : name;
    if (full === "eval" || (full === "exec" && language === "python")) {
      const [inner = ""] = evaluate(argumentsAt(code, after, true)[0] ?? "");
      if (depth < 3) found.push(...deedsIn(inner, language, argv, depth + 1));
      continue;
    }
    const does = (deeds.find(([, names]) => names.test(name)) ?? qualified.find(([, names]) => names.test(full)))?.[0];
    if (!does || /(def|function|sub) $|\/[a-z]*\.$/.test(code.slice(Math.max(0, index - 9), index))) continue;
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
      ...written.filter((arg, at) => !at || !/^\{|^(?!mode)\w+\s*[=:]/.test(arg)),
    ].map(evaluate);
    const recursive = /recursive\s*:\s*(true|!0|1)/.test(written.join());
    if (name.startsWith("rmdir") && !recursive) continue;
    const isQuery =
      does === "run" &&
      /^exec(ute)?$/.test(name) &&
      /^\s*(drop|delete|truncate\s+table|update|alter|select|insert|create)\s/i.test(args[0]?.[0] ?? "");
    found.push({ does: isQuery ? "query" : recursive && does === "delete" ? "wipe" : does, args });
  }
  if (language === "awk") {
    const held = (pattern: RegExp): string[][] =>
      [...code.matchAll(pattern)].map(([, a, b]) => [strings[Number(a ?? b)] ?? ""]);
    for (const arg of held(/printf?[ (]*\0(\d+)\0[ )]*\|/g))
      if (strings.some((text) => /^(ba)?sh$/.test(text))) found.push({ does: "run", args: [arg] });
    for (const arg of held(/\|&?\s*\0(\d+)\0|\0(\d+)\0\s*\|&?\s*getline/g)) found.push({ does: "run", args: [arg] });
    for (const arg of held(/getline[ \w]*<\s*\0(\d+)\0/g)) found.push({ does: "read", args: [arg] });
    for (const arg of held(/print[^;{}>]{0,200}>\s*\0(\d+)\0/g)) found.push({ does: "write", args: [arg] });
  }
  return found;
}
