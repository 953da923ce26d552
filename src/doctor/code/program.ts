import { shellQuote } from "../../lib/text/text.ts";
import { type Facts, noFacts, type Word } from "./facts.ts";
import { hole } from "./holes.ts";
import { layoutOf } from "./layout.ts";
import { printed } from "./printed.ts";
import { fieldsRead } from "./program-fields.ts";
import { readShell } from "./shell.ts";
import { isMark, itemsIn, literalAt, type Range, type Token, tokenize } from "./tokens.ts";

const streams = new Map<string, "stdout" | "stderr">([
  ["print", "stdout"],
  ["console.log", "stdout"],
  ["console.info", "stdout"],
  ["console.error", "stderr"],
  ["console.warn", "stderr"],
  ["sys.stdout.write", "stdout"],
  ["sys.stderr.write", "stderr"],
  ["process.stdout.write", "stdout"],
  ["process.stderr.write", "stderr"],
  ["json.dump", "stdout"],
]);
const exits = /^(sys\.exit|os\._exit|exit|SystemExit|process\.exit|Deno\.exit)$/;
const environment = /^(os\.environ(\.get)?|os\.getenv|environ(\.get)?|getenv|(process|Bun)\.env|Deno\.env\.get)$/;
const spawns = /^(subprocess\.\w+|os\.(system|popen)|((child_process|cp|Bun)\.)?(exec|execFile|spawn)(Sync)?|execa)$/;

/** The dotted name that starts at `index`, and the index after it. */
function nameAt(tokens: Token[], index: number): { name: string; next: number } {
  let next = index + 1;
  while (isMark(tokens[next], ".") && tokens[next + 1]?.kind === "name") next += 2;
  return { name: tokens.slice(index, next).reduce((name, { text }) => name + text, ""), next };
}

function pythonImports(text: string): Word[] {
  return [...text.matchAll(/(?:^|;)[ \t]*(?:from +([\w.]+) +import|import +([\w., ]+))/gm)].flatMap(
    ({ 1: from, 2: list, index }) =>
      (from ?? list ?? "").split(",").map((name) => ({ text: name.trim().replace(/ .*/, ""), at: index, end: index })),
  );
}

/** Reads Python, JavaScript or TypeScript. */
export function readProgram(text: string, language: "python" | "javascript"): Facts {
  const facts = noFacts();
  const tokens = tokenize(text, language);
  const { flowOf } = layoutOf(text);
  const uses = new Map<string, number[]>();
  tokens.forEach(({ kind, text: name }, index) => {
    if (kind === "name")
      uses
        .set(name, uses.get(name) ?? [])
        .get(name)
        ?.push(index);
  });

  /** Also looks through `json.dumps`, and through a name that is used only where it is set and here. */
  function evaluate([from, to]: Range): unknown {
    const { name, next } = nameAt(tokens, from);
    const [argument] = /^(json\.dumps|JSON\.stringify)$/.test(name) ? itemsIn(tokens, next) : [];
    if (argument) return evaluate(argument);
    const all = to === from + 1 ? (uses.get(name) ?? []) : [];
    const position = all.indexOf(from);
    const set = all[position - 1] ?? -3;
    const close = tokens[set + 2]?.close;
    const isSetOnce =
      position === 1 ||
      (position > 1 && flowOf(tokens[set]?.at ?? 0, 0).branch === flowOf(tokens[from]?.at ?? 0, 0).branch);
    return literalAt(tokens, close && isSetOnce && isMark(tokens[set + 1], "=") ? [set + 2, close + 1] : [from, to]);
  }

  function call(name: string, { at }: Token, open: number): void {
    const items = itemsIn(tokens, open);
    const end = tokens[tokens[open]?.close ?? open]?.end ?? at;
    const [first, second] = items;
    const options = text.slice(tokens[first?.[1] ?? open]?.at, end);
    const stream = streams.get(name);
    const toFile = /\bfile\s*=/.test(options) || name === "json.dump";
    if (stream && first && (!toFile || /std(out|err)/.test(options))) {
      facts.prints.push({
        at,
        ...flowOf(at, end),
        stream: toFile && /stderr/.test(options) ? "stderr" : stream,
        ...printed(evaluate(first)),
      });
    } else if (exits.test(name)) {
      const inside = first ? tokens.slice(...first) : [];
      const chosen = inside.length > 1 && /\b(if|else)\b|\?/.test(text.slice(at, end));
      const numbers = [inside[0], inside.at(-3), inside.at(-1)].filter((token) => token?.kind === "number");
      const codes = !first
        ? [0]
        : numbers.length && (chosen || inside.length === 1)
          ? numbers.map((token) => Number(token?.text))
          : [undefined];
      for (const code of codes)
        facts.exits.push({ at, code, ...flowOf(at, end), ...(chosen && { branch: `${at}/`, byDefault: false }) });
    } else if (spawns.test(name) && first) {
      const [value, more] = [evaluate(first), second && evaluate(second)];
      const words =
        Array.isArray(value) || Array.isArray(more) ? [value, Array.isArray(more) ? more : []].flat() : undefined;
      const line =
        words?.map((word) => shellQuote(typeof word === "string" ? word : hole())).join(" ") ?? String(value);
      const unknown = { stdin: "other", stdout: "unknown", stderr: "unknown", status: "tested" } as const;
      for (const invocation of readShell(line).invocations) {
        const placed = invocation.words.map((word) => ({ ...word, at, end }));
        facts.invocations.push({ ...invocation, ...flowOf(at, end), ...unknown, at, words: placed });
      }
    }
  }

  tokens.forEach((token, index) => {
    const before = tokens[index - 1];
    if (token.kind === "string") {
      facts.strings.push(token);
      const keyword = isMark(before, "(") ? tokens[index - 2] : before;
      if (language === "javascript" && /^(from|import|require)$/.test(keyword?.text ?? "")) facts.imports.push(token);
    }
    if (token.kind !== "name" || isMark(before, ".")) return;
    const { name, next } = nameAt(tokens, index);
    const key = environment.test(name) && tokens[next + 1]?.kind === "string" ? tokens[next + 1]?.text : undefined;
    const variable = key ?? name.match(/^(?:process|Bun)\.env\.(\w+)/)?.[1];
    const after = key ? (tokens[next]?.close ?? next) + 1 : next;
    if (variable && !isMark(tokens[after], "=")) {
      const alternative = /^(or|\|\||\?\?)$/.test(tokens[after]?.text ?? "")
        ? after + 1
        : key && itemsIn(tokens, next)[1]?.[0];
      const otherwise = typeof alternative === "number" ? tokens[alternative] : undefined;
      const hasDefault = !/^(None|null|undefined)?$/.test(otherwise?.text ?? "");
      facts.variables.push({ name: variable, at: token.at, end: token.end, hasDefault });
    } else if (name === "process.exitCode") facts.exits.push({ at: token.at, ...flowOf(token.at, token.end) });
    else if (isMark(tokens[next], "(") && !/^(def|function)$/.test(before?.text ?? "")) call(name, token, next);
  });
  if (language === "python") facts.imports = pythonImports(text);
  facts.fields = fieldsRead(tokens, text);
  return facts;
}
