// Works out what `cut`, `grep`, `sed` and the like would print of a text, so that a line is judged by what it shows
// and not by how it is spelled. The patterns are the agent's, so they run on an engine that cannot be made slow.

import type { RE2JS } from "re2js";
import { attempt } from "../../../lib/errors.ts";
import { lazy } from "../../../lib/memo.ts";
import { byProgram, has, lastValue, type Options, parseOptions, setOf, valuesOf } from "../../../shell/options.ts";
import { fromBasic } from "../../../shell/programs/readers.ts";
import type { Analysis, SimpleCommand } from "../../../shell/types.ts";
import { isKnown } from "../../../shell/unknown.ts";
import { commandsAfter, filesWrittenBy, listedAs } from "./flow.ts";

/** Gives the lines that a program would print, or more of them. Undefined for a use that is not understood. */
type Filter = (lines: string[], command: SimpleCommand) => string[] | undefined;

/** Whether every option is one of these, or a cluster of them. */
const hasOnly = ({ flags }: Options, names: string): boolean =>
  [...flags.keys()].every((flag) => setOf(names).has(flag) || /^-[a-zA-Z]{2,}$/.test(flag));

// Most lines have no pattern, and the engine is large.
const re2 = lazy(() => (require("re2js") as typeof import("re2js")).RE2JS);

const compile = (pattern: string, ignoreCase = false): RE2JS =>
  re2().compile(pattern.replace(/\\[<>]/g, "\\b"), re2().LONGEST_MATCH | (ignoreCase ? re2().CASE_INSENSITIVE : 0));

const grep: Filter = (lines, { program, args }) => {
  const options = parseOptions(args, "-e --regexp -m --max-count --exclude-dir");
  if (
    !hasOnly(
      options,
      "-e --regexp -m --max-count -E -F -P -i -v -o -n -N -h -H -s -w -x -a -r -c -q -l --color --no-filename -R -I --exclude-dir --hidden --no-ignore",
    )
  )
    return undefined;
  if (has(options, "-c -q -l")) return [];
  const basic = program === "grep" && !has(options, "-E -P");
  const convert = has(options, "-F") ? re2().quote : basic ? fromBasic : String;
  const given = has(options, "-e --regexp") ? valuesOf(options, "-e --regexp") : options.operands.slice(0, 1);
  const any = `(?:${given
    .flatMap((each) => each.split("\n"))
    .map((each) => convert(each))
    .join("|")})`;
  const pattern = compile(
    has(options, "-x") ? `^${any}$` : has(options, "-w") ? `\\b${any}\\b` : any,
    has(options, "-i"),
  );
  if (!has(options, "-o")) return lines.filter((line) => pattern.matcher(line).find() !== has(options, "-v"));
  return lines.flatMap((line) => {
    const parts: string[] = [];
    for (const matcher = pattern.matcher(line); matcher.find(); ) parts.push(matcher.group() ?? "");
    return parts;
  });
};

const cut: Filter = (lines, { args }) => {
  const options = parseOptions(args, "-d --delimiter -f --fields");
  const by = lastValue(options, "-d --delimiter") ?? "\t";
  const wanted = lastValue(options, "-f --fields")?.split(",");
  if (!wanted?.every((field) => /^\d+$/.test(field)) || !hasOnly(options, "-d --delimiter -f --fields -s"))
    return undefined;
  return lines.map((line) =>
    line.includes(by) ? wanted.map((field) => line.split(by)[Number(field) - 1]).join(by) : line,
  );
};

const sedCommand =
  /^\s*(?:\/((?:\\.|[^/\\])*)\/(!?))?\s*(?:([dp])|s([^\w\s\\])((?:\\.|(?!\4)[^\\])*)\4((?:\\.|(?!\4)[^\\])*)\4([gpI]*))\s*(?:;|$)/;

function substitute(line: string, pattern: RE2JS, by: string, all: boolean): string {
  let [result, done] = ["", 0];
  for (const matcher = pattern.matcher(line); matcher.find(); ) {
    result += line.slice(done, matcher.start());
    result += by.replace(/&|\\(\d)|\\(.)/g, (_, group, other) => other ?? matcher.group(Number(group ?? 0)) ?? "");
    done = matcher.end();
    if (!all) break;
  }
  return result + line.slice(done);
}

const sed: Filter = (lines, { args }) => {
  const options = parseOptions(args, "-e --expression");
  if (!hasOnly(options, "-e --expression -E -r -n")) return undefined;
  const regex = (pattern: string, ignoreCase = false): RE2JS =>
    compile(has(options, "-E -r") ? pattern : fromBasic(pattern), ignoreCase);
  let script = (
    has(options, "-e --expression") ? valuesOf(options, "-e --expression") : options.operands.slice(0, 1)
  ).join(";");
  let kept = lines;
  const printed: string[] = [];
  while (script.trim()) {
    const [whole, address, not, letter, , from, by = "", flags = ""] = script.match(sedCommand) ?? [];
    if (!whole || from === "") return undefined;
    script = script.slice(whole.length);
    const [picks, pattern] = [address && regex(address), from ? regex(from, flags.includes("I")) : undefined];
    kept = kept.flatMap((line) => {
      if (picks && picks.matcher(line).find() === Boolean(not)) return line;
      if (letter === "d") return [];
      const changed = pattern ? substitute(line, pattern, by, flags.includes("g")) : line;
      if (letter === "p" || (flags.includes("p") && pattern?.matcher(line).find())) printed.push(changed);
      return changed;
    });
  }
  return has(options, "-n") ? printed : [...printed, ...kept];
};

/** A program that prints only the first field, texts of its own, and lengths. A condition can only leave lines out. */
const awk: Filter = (lines, { args }) => {
  const options = parseOptions(args, "-F");
  const code = (options.operands[0] ?? "").replace(/"(?:\\.|[^"\\])*"|length\(\$\d\)|\$\d *[!=]= *""/g, "");
  const [, condition = "", action] = code.match(/^([^{}]*)\{\s*printf?([^{};]*);?\s*\}\s*$/) ?? [];
  if (action === undefined || !/^(?:\$1(?!\d)|[\s,()?:>\d])+$/.test(action) || !action.includes("$1")) return undefined;
  if (!hasOnly(options, "-F") || /[;\n]|getline|system|sub\(/.test(condition) || lastValue(options, "-F") !== "=")
    return undefined;
  return lines.map((line) => line.split("=")[0] ?? "");
};

const filters = byProgram<Filter>({
  "grep egrep rg": grep,
  cut,
  sed,
  "awk gawk": awk,
  "cat sort uniq head tail nl tac column tee": (lines) => lines,
  wc: () => [],
});

export interface Shown {
  lines: string[];
  /** The last command that was worked out. */
  last: SimpleCommand;
}

/** What becomes of the lines that `source` prints, as far down its pipeline as the filters are understood. */
export function throughPipeline(lines: string[], source: SimpleCommand, analysis: Analysis): Shown {
  let shown = { lines, last: source };
  for (const next of commandsAfter(source, analysis)) {
    const piped = shown.last.consumed && next.stdin !== undefined && !filesWrittenBy(shown.last, analysis).length;
    const after = piped && applied(shown.lines, next);
    if (!after) break;
    shown = { lines: after, last: next };
  }
  return shown;
}

function applied(lines: string[], command: SimpleCommand): string[] | undefined {
  return command.args.every(isKnown) ? attempt(() => filters.get(command.program)?.(lines, command)) : undefined;
}

/** The same for a file that `reader` is given. Undefined if the reader itself is not understood. */
export function shownOfFile(text: string, reader: SimpleCommand, analysis: Analysis): Shown | undefined {
  const lines = applied(text.split(/\r?\n/), reader);
  return lines && throughPipeline(lines, listedAs(reader, analysis), analysis);
}

const enough = 8;

/** Whether the lines hold enough of any of these values to matter. */
export function showsAny(lines: readonly string[], values: readonly string[]): boolean {
  const text = lines.join("").replace(/\s/g, "");
  return values.some((whole) => {
    const value = whole.replace(/\s/g, "");
    const parts = Array.from({ length: Math.max(1, value.length - enough + 1) }, (_, at) =>
      value.slice(at, at + enough),
    );
    return value !== "" && parts.some((part) => text.includes(part));
  });
}
