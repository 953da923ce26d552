import { decodeEscapes } from "./programs/text.ts";
import { unknown } from "./unknown.ts";

export type Language = "python" | "js" | "ruby" | "perl" | "php" | "lua" | "awk" | "other";

/** What the line hands to a program. */
export interface ProgramInput {
  argv: readonly string[];
  vars: Readonly<Record<string, string>>;
  /** For awk, the lines that it works on. */
  input?: string;
  /** The program is a file, of which only a part may run. */
  onDisk?: boolean;
}

/** A program with no comments, in which each string has given way to its number between zero bytes. */
export interface Bare {
  code: string;
  /** An interpolated part stands between `\x01` bytes. */
  strings: string[];
  /** The interpolated parts that hold a call. */
  slots: string[];
}

const single = String.raw`'(?:[^'\\]|\\[\s\S])*'|"(?:[^"\\]|\\[\s\S])*"`;
const ticks = "`(?:[^`\\\\]|\\\\[^])*`";
const regexBody = String.raw`(?:[^/\\\n[]|\\.|\[[^\]\n]{0,100}\]){1,200}/`;
const regex = String.raw`/(?<=(?:^|[=(,:;!&|?{}~\n]|\b(?:if|unless)) ?/)${regexBody}`;
// With the flag `e`, the replacement is code.
const substitution = String.raw`(?<![$@%\w])s/${regexBody}(?:[^/\\\n]|\\.){0,200}/(?![a-z]*e)`;
const quoteLike = String.raw`(?:%[xqQw]?|\bq[xqw]?)(?:\([^()]*\)|\{[^{}]*\}|\[[^[\]]*\])|\bq[xq]/[^/]*/`;
const lexemes: Partial<Record<Language, RegExp>> = {
  python: new RegExp(String.raw`#.*|(?:\b[rbfRBF]{1,2})?(?:"""[\s\S]*?"""|'{3}[\s\S]*?'{3}|${single})`, "g"),
  js: new RegExp(String.raw`//.*|/\*[\s\S]*?\*/|${single}|${ticks}|${regex}`, "g"),
};
const otherLexemes = new RegExp(
  String.raw`(?<![$\w])#(?!\{).*|${single}|${ticks}|${quoteLike}|${regex}|${substitution}`,
  "g",
);

const home = /Path\.home\(\)|(?:require\(\0\d+\0\)\.|os\.)?homedir\(\)|Dir\.home/g;
const here = /os\.getcwd\(\)|Path\.cwd\(\)|process\.cwd\(\)|Dir\.pwd/g;
const variable =
  /(?:os\.environ|ENV|[gG]etenv|environ\.get|Deno\.env\.get|ENV\.fetch|System\.get_env)[[(]\0(\d+)\0[\])]|(?:process|Bun)\.env\.(\w+)|\$ENV\{(\w+)\}/g;

function slotsFor(opening: string, language: Language): RegExp {
  if (language === "python") return /^\w*f/i.test(opening) ? /\{([^{}]*)\}/g : /$^/g;
  const interpolates = language === "js" ? opening === "`" : !/^('|q\W|%[qw])/.test(opening);
  return interpolates ? /[$#]\{([^{}]*)\}/g : /$^/g;
}

/** Perl and PHP fill in a variable with no braces around it. */
const bracedVariables = (body: string, opening: string, language: Language): string =>
  (language === "perl" || language === "php") && opening === '"'
    ? body.replace(/^\$ENV\{HOME\}/, "~").replace(/(?<![\\{])\$([a-z_]\w*)(?:\{\w+\})?/gi, "#{$$$1}")
    : body;

/** Also turns into strings the usual ways to name a home, an argument or a variable of the environment. */
export function setStringsAside(source: string, language: Language, { argv, vars }: ProgramInput): Bare {
  const strings: string[] = [];
  const slots: string[] = [];
  const hold = (text: string): string => `\0${strings.push(text) - 1}\0`;
  const code = source
    .replace(lexemes[language] ?? otherLexemes, (lexeme, at: number) => {
      if (/^(#|\/[/*])/.test(lexeme)) return "";
      if (/^s?\//.test(lexeme)) return "/r/";
      const [opening = ""] = lexeme.match(/^[a-zA-Z%]*(?:"{3}|'{3}|[\s\S])/) ?? [];
      const body = lexeme.slice(opening.length, /("{3}|'{3})$/.test(opening) ? -3 : -1);
      if (/^[%q]w/.test(opening)) return `[${body.trim().split(/\s+/).map(hold)}]`;
      const held = hold(
        decodeEscapes(bracedVariables(body, opening, language).replace(/\\(["'`])/g, "$1")).replace(
          slotsFor(opening, language),
          (_, slot) => {
            if (/[(`]/.test(slot)) slots.push(slot);
            return `\x01${slot}\x01`;
          },
        ),
      );
      const runs = language === "js" ? source[at - 1] === "$" : /^(`|%x|qx)/.test(opening);
      return runs ? ` system(${held})` : held;
    })
    .replace(variable, (_, n, a, b) => {
      const name: string = strings[n] ?? a ?? b;
      return hold(name === "HOME" ? "~" : (Object.hasOwn(vars, name) && vars[name]) || unknown(name));
    })
    .replace(
      /\[\0(\d+)\0\](?=\()|getattr\(([\w.]+), ?\0(\d+)\0\)/g,
      (_, a, owner = "", b) => `${owner}.${strings[a ?? b]?.replace(/\W/g, "")}`,
    )
    .replace(/\bDir(?:\.glob\((\0\d+\0)\)|\[(\0\d+\0)\])/g, "$1$2")
    .replace(home, () => hold("~"))
    .replace(here, () => hold("."))
    .replace(/(?:base64\.)?(?:b64decode|atob)\(\0(\d+)\0\)|Buffer\.from\(\0(\d+)\0, ?\0\d+\0\)/g, (_, a, b) =>
      hold(Buffer.from(strings[a ?? b] ?? "", "base64").toString()),
    )
    .replace(/dotenv_values\(\)/g, () => `dotenv_values(${hold(".env")})`)
    .replace(/require\(\0(\d+)\0\)/g, (call, n) =>
      strings[n]?.endsWith(".json") ? `readFile(${hold(strings[n])})` : call,
    )
    .replace(/\b(?:my|glob) (?=[$\0])/g, "")
    .replace(/(?:sys|process)\.argv\[(\d)\]/g, (_, n) => hold(argv[n - 1] ?? unknown("argument")));
  return { code, strings, slots };
}
