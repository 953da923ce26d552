import { isAbsolutePath, resolvePath, slashed } from "../../lib/paths.ts";
import { nameFits } from "../../lib/text/wildcards.ts";
import { type Invocation, inFolder, type Program, type Programs } from "../invocation.ts";
import { has, lastValue, parseOptions } from "../options.ts";
import { lookUp } from "../parameters.ts";
import { contentOf, spend } from "../scope.ts";
import { unknown } from "../unknown.ts";
import { entering, followRecipe } from "./shells.ts";

interface Target {
  needs: string[];
  recipe: string[];
}

interface Makefile {
  vars: Map<string, string>;
  targets: Map<string, Target>;
}

const words = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** Puts in variables. Of Make's functions only the plainest are followed, and the others give an unknown. */
function expand(it: Invocation, text: string, vars: Makefile["vars"], depth = 0): string {
  spend(it.scope.progress, 0, text.length + 1000);
  const value = (name: string): string => {
    const [, call, argument = ""] = name.match(/^(wildcard|abspath|realpath|strip|sort|shell) (.*)/s) ?? [];
    if (call) return call === "shell" ? `\0(${argument})`.replace("(", "\x01").replace(/\)$/, "\x02") : argument;
    const [, base = "", from = "", to = ""] = name.match(/^(\w+):%?(.*)=%?(.*)$/) ?? [];
    if (base)
      return words(value(base))
        .map((word) => (word.endsWith(from) ? word.slice(0, word.length - from.length) + to : word))
        .join(" ");
    const set = vars.get(name);
    return set !== undefined && depth < 10
      ? expand(it, set, vars, depth + 1)
      : (lookUp(it.scope, name)?.[0] ?? unknown(name));
  };
  let expanded = text.replaceAll("$$", "\0");
  for (let round = 0; round < 5 && expanded.includes("$"); round++)
    expanded = expanded.replace(/\$(?:\(([^()$]*)\)|\{([^{}$]*)\}|([@<^*?]))/g, (_, a, b, c) => value(a ?? b ?? c));
  return expanded;
}

const forShell = (text: string): string => text.replaceAll("\0", "$").replaceAll("\x01", "(").replaceAll("\x02", ")");

function readMakefile(
  it: Invocation,
  text: string,
  makefile: Makefile,
  cwd: string,
  fixed: ReadonlySet<string>,
  depth = 0,
): void {
  const { vars, targets } = makefile;
  let current: Target[] = [];
  for (const line of text
    .replaceAll("\r", "")
    .replace(/^define .*?^endef/gms, "")
    .replace(/\\\n\s*/g, " ")
    .split("\n")) {
    if (line[0] === "\t") {
      for (const target of current) target.recipe.push(line);
      continue;
    }
    const bare = line.replace(/#.*/, "").trim();
    const [, name = "", operator, value = ""] =
      bare.match(/^(?:export |override )?([\w.-]+)\s*([:?+!]*)=\s*(.*)$/) ?? [];
    const [, names, needs = "", inline] = bare.match(/^([^:=]+)::?([^=;]*)(?:;(.*))?$/) ?? [];
    if (name) {
      if (fixed.has(name) || (operator === "?" && (vars.has(name) || lookUp(it.scope, name)))) continue;
      vars.set(name, operator === "+" ? `${vars.get(name) ?? ""} ${value}` : operator === "!" ? unknown(name) : value);
    } else if (/^-?include /.test(bare) && depth < 2) {
      for (const file of words(expand(it, bare, vars)).slice(1))
        readMakefile(it, contentOf(it.scope, resolvePath(cwd, file)) ?? "", makefile, cwd, fixed, depth + 1);
    } else if (names) {
      current = words(expand(it, names, vars)).map(
        (each) => targets.get(each) ?? targets.set(each, { needs: [], recipe: [] }).get(each) ?? [],
      ) as Target[];
      for (const target of current) {
        target.needs.push(needs);
        if (inline) target.recipe.push(inline);
      }
    }
  }
}

const runMake: Program = (it) => {
  const options = parseOptions(it.args, "-C --directory -f --file --makefile -I -o -W");
  if (has(options, "-n --dry-run --just-print --recon -q --question -t -v --version -h --help")) return;
  const cwd = inFolder(it, lastValue(options, "-C --directory")).cwd ?? it.scope.cwd;
  const named = lastValue(options, "-f --file --makefile");
  const texts = (named ? [named] : ["GNUmakefile", "makefile", "Makefile"]).map((name) =>
    name === "-" ? it.scope.stdin : contentOf(it.scope, isAbsolutePath(name) ? slashed(name) : `${cwd}/${name}`),
  );
  const text = texts.find(Boolean);
  if (!text || /^#.*generated (by|file)/im.test(text.slice(0, 300))) return;
  const given = options.operands
    .filter((word) => word.includes("="))
    .map((word) => word.split(/=(.*)/s, 2) as [string, string]);
  const vars = new Map([["MAKE", "make"], ["RM", "rm -f"], ["CURDIR", cwd], ...given]);
  const targets = new Map<string, Target>();
  readMakefile(it, text, { vars, targets }, cwd, new Set(given.map(([name]) => name)));

  const done = new Set<string>();
  const build = (goal: string): void => {
    const target =
      targets.get(goal) ??
      [...targets].find(([name]) => name.includes("%") && nameFits(name.replace("%", "*"), goal))?.[1];
    if (!target || done.has(goal)) return;
    done.add(goal);
    const needs = words(expand(it, target.needs.join(" "), vars)).filter((need) => !need.includes("%"));
    needs.forEach(build);
    const changes = entering(it.scope, `${cwd}/Makefile#${goal}`, `the Make target "${goal}"`);
    vars
      .set("@", goal)
      .set("<", needs[0] ?? unknown("source"))
      .set("^", needs.join(" "));
    const lines = target.recipe.flatMap((line) => {
      const [, name, value = ""] = line.match(/^\s*\$\(eval (\w+) *:?= *(.*)\)$/) ?? [];
      if (name) vars.set(name, value);
      return name ? [] : forShell(expand(it, line, vars)).replace(/^[\s@+-]+/, "");
    });
    if (changes)
      followRecipe(it, targets.has(".ONESHELL") ? [lines.join("\n")] : lines, { ...changes, cwd, args: ["sh"] });
  };
  const goals = options.operands.filter((word) => !word.includes("=") && !/^\d+$/.test(word));
  const first = vars.get(".DEFAULT_GOAL") ?? [...targets.keys()].find((name) => !/^\.|%/.test(name)) ?? "";
  for (const goal of goals.length ? goals : [first]) build(goal);
};

export const make: Programs = { "make gmake": runMake };
