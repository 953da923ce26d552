// The values of expressions in another language, as far as its strings, lists and plain variables tell.

import { unknown } from "./unknown.ts";

/** Splits at the commas that are outside brackets, up to the bracket that closes the list or the end of the statement. */
export function argumentsAt(code: string, start: number, bracketed: boolean): string[] {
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

export interface Vars {
  values: Map<string, string[]>;
  /** The variables that hold one of their values at a time, as a loop's does, and not a list of them. */
  turns: Set<string>;
}

const maxValues = 200;
const temporary = /mk[ds]temp|tmpdir|Temporary|gettempdir|Tempfile|tempnam|sys_get_temp_dir|temp(file|dir)\(|makeTemp/;

/** An expression's value, or the values of a list. */
export function evaluateIn(expression: string, strings: readonly string[], vars: Vars): string[] {
  const text = expression
    .replace(/^\w+\s*=(?!=)|^\*/, "")
    .replace(/(?<![\w$])([$\w]+)\.(?:name|path)\b(?![.(])/g, (whole, name) => (vars.values.has(name) ? name : whole))
    .trim();
  const itemsAt = (start: number): string[] =>
    argumentsAt(text, start, true).flatMap((item) => evaluateIn(item, strings, vars).slice(0, 20));
  const joined = text.match(/^\0(\d+)\0\.join\(\[/);
  if (joined) return [itemsAt(joined[0].length).join(strings[Number(joined[1])]).slice(0, 10_000)];
  if (/^\[|^\([^()]*,[^()]*\)$|^\{\s*\0\d+\0\s*[,}]/.test(text)) return itemsAt(1).slice(0, maxValues);
  const whole = vars.values.get(text);
  if (whole) return whole.slice(0, maxValues);
  if (temporary.test(text)) return ["/tmp/tmp.XXXXXX"];
  // One variable with several turns gives a value for each.
  let turning: string | undefined;
  const build = (turn: number): string => {
    const single = (name: string): string => {
      const values = vars.values.get(name) ?? [];
      if (values.length > 1 && vars.turns.has(name)) turning ??= name;
      return (name === turning ? values[turn] : values.length === 1 ? values[0] : undefined) ?? unknown(name);
    };
    const pieces = [...text.replace(/require\(\0\d+\0\)/g, "").matchAll(/\0(\d+)\0|([$\w]+)(?![$\w]*\s*[(.])/g)].map(
      ([, n, name = ""]) =>
        n === undefined
          ? single(name)
          : (strings[Number(n)] ?? "").replace(/\x01([^\x01]*)\x01/g, (_, slot) => single(slot.replace(/\.name$/, ""))),
    );
    const filled = /^\0\d+\0\s*(%|\.format\()|^sprintf\(/.test(text)
      ? pieces.shift()?.replace(/%[sd]|\{\w*\}/g, () => pieces.shift() ?? unknown("value"))
      : pieces.join(/join|resolve|Path\(|\//.test(text) ? "/" : "");
    return filled?.slice(0, 10_000) || unknown("value");
  };
  const value = build(0);
  if (/\.split\(/.test(text)) return value.trim().split(/\s+/);
  return (turning && vars.values.get(turning)?.map((_, turn) => build(turn))) || [value];
}

export function assign(name: string, expression: string, strings: readonly string[], vars: Vars): void {
  const values = evaluateIn(expression, strings, vars);
  const turns =
    !/^[[({]|\.split\(/.test(expression) && expression.split(/[^$\w]+/).some((word) => vars.turns.has(word));
  vars.values.set(name, values);
  if (turns || (/^f?\0/.test(expression) && !expression.includes(".split("))) vars.turns.add(name);
  else vars.turns.delete(name);
}

const list = String.raw`\[[^[\]]{0,2000}\]`;
const loopOrWith = new RegExp(
  [
    String.raw`\bfor\s*\(?(?:(?:const|let|var) )?(?<a>\w+) (?:in|of) (?<over>${list}|[({]\s*\0[^)}]{0,2000}[)}]|[\w.()\0]{0,80}(?:glob\(\0\d+\0\)|iterdir\(\))|\w+(?=\s*[:)\]]|\s+if\b)|)`,
    String.raw`(?<each>${list}|(?<![\w$])\w+)\.(?:forEach\(|map\(|each (?:do|\{) ?\|)\(?(?<b>\w+)`,
    String.raw`(?<made>Temporary|Tempfile|mktmpdir)[\w.]*(?:\((?:[^()]|\([^()]{0,200}\)){0,200}\))? (?:as |(?:do|\{) ?\|)(?<c>\w+)`,
  ].join("|"),
  "g",
);

export interface Loop {
  name: string;
  /** A list or a pattern that is written out, a variable, or the making of a temporary file. */
  source: string;
  /** What each value has before and after the source's. */
  before?: string;
  after?: string;
}

/** The folder and the files of an `os.walk`, if a test of the files' ending follows. */
const walksIn = (code: string): Loop[] =>
  [...code.matchAll(/\bfor (\w+), ?\w+, ?(\w+) in os\.walk\((\0\d+\0)\)/g)]
    .slice(0, 20)
    .flatMap(({ 1: top = "", 2: files = "", 3: source = "", index }) => {
      const ending = code.slice(index, index + 300).match(/\bif \w+\.endswith\((\0\d+\0)\)[:\]]/)?.[1];
      return ending
        ? [
            { name: top, source, after: "/**" },
            { name: files, source: ending, before: "*" },
          ]
        : [];
    });

export const loopsIn = (code: string): Loop[] => [
  ...walksIn(code),
  ...[...code.matchAll(loopOrWith)].slice(0, 500).map(({ groups: { a, b, c, over, each, made } = {} }) => ({
    name: a ?? b ?? c ?? "",
    source: made ? "Temporary" : (over ?? each ?? ""),
    after: over?.endsWith("iterdir()") ? "/*" : "",
  })),
];

/** Gives a variable the values of every loop that uses its name. A comprehension uses it before it names the source. */
export function bindLoops(name: string, loops: readonly Loop[], strings: readonly string[], vars: Vars): void {
  const values = loops
    .filter((loop) => loop.name === name)
    .flatMap(({ source, before = "", after = "" }) =>
      evaluateIn(source, strings, vars).map((value) =>
        source.includes("rglob(") ? value.replace(/[^/]*$/, "**/$&") : before + value + after,
      ),
    );
  vars.values.set(name, [...new Set(values)].slice(0, maxValues));
  vars.turns.add(name);
}
