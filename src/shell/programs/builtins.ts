import { shellQuote } from "../../lib/text/text.ts";
import { isGlob } from "../glob.ts";
import { type Invocation, isFolder, linesOf, type Program, type Programs } from "../invocation.ts";
import { has, lastValue, parseOptions } from "../options.ts";
import { valuesFor } from "../parameters.ts";
import { trimSlash } from "../scope.ts";
import { isKnown, unknown } from "../unknown.ts";

/** How a comparison of known strings comes out. Tests of files are left open, because the line may change them. */
export function testResult(words: readonly string[]): boolean | undefined {
  const [left = "", operator = "", right = ""] = words;
  if (!words.every(isKnown) || isGlob(words.join(""))) return undefined;
  if (words.length === 2) return left === "-z" ? !operator : left === "-n" ? Boolean(operator) : undefined;
  if (words.length !== 3) return undefined;
  if (/^(==?|-eq)$/.test(operator)) return left === right;
  return /^(!=|-ne)$/.test(operator) ? left !== right : undefined;
}

function changeFolder(it: Invocation, word: string): string {
  const { scope } = it;
  const target = trimSlash(it.path(word));
  scope.vars.OLDPWD = [scope.cwd];
  const missing = !scope.elsewhere && isKnown(target) && !isGlob(target) && !isFolder(scope, target);
  // Judging by the folder above errs on the safe side. With any other, neither folder can be ruled out.
  const fallback = target.startsWith(`${scope.cwd}/`) ? scope.cwd : unknown("cwd");
  scope.ifCdFails = missing ? (scope.ifCdFails ?? fallback) : undefined;
  scope.cwd = scope.progress.links.get(target) ?? target;
  return "";
}

const cd: Program = (it) => {
  const [word] = parseOptions(it.args).operands;
  return changeFolder(
    it,
    word === undefined || word === "-" ? (valuesFor(it.scope, word ? "OLDPWD" : "HOME")[0] ?? "") : word,
  );
};

const declare: Program = ({ args, scope, command }) => {
  for (const arg of parseOptions(args).operands) {
    const [, name = "", value] = arg.match(/^(\w+)(?:=(.*))?$/s) ?? [];
    if (value !== undefined && scope.vars[name]?.[0] !== value) scope.vars[name] = [value];
    if (name && (command.program === "export" || args.includes("-x")))
      scope.exported = { ...scope.exported, [name]: valuesFor(scope, name)[0] ?? "" };
  }
  return "";
};

const read: Program = ({ args, scope }) => {
  const options = parseOptions(args, "-a -d -n -N -p -t -u -i");
  const line = linesOf(scope.stdin?.slice(0, 10_000))[0];
  const array = lastValue(options, "-a");
  if (array) scope.vars[array] = line?.split(/\s+/) ?? [unknown(array)];
  const names = options.operands.length ? options.operands : ["REPLY"];
  for (const name of names) scope.vars[name] = [(names.length === 1 && line) || unknown(name)];
  return "";
};

/** These run a builtin in this very shell, where a `cd` lasts. */
const inThisShell: Program = (it) => {
  const options = parseOptions(it.args, "-a", true);
  const [name, ...rest] = options.operands;
  if (has(options, "-v -V")) return name;
  if (name === "cd" || name === "eval") return it.evaluate([name, ...rest].map(shellQuote).join(" "));
  return it.run(options.operands, { functions: Object.create(null) });
};

export const builtins: Programs = {
  "cd chdir": cd,
  pushd(it) {
    it.scope.vars.DIRSTACK = [it.scope.cwd, ...(it.scope.vars.DIRSTACK ?? []).slice(0, 100)];
    return changeFolder(it, it.args.at(-1) ?? unknown("cwd"));
  },
  popd(it) {
    const [previous = it.scope.cwd, ...rest] = it.scope.vars.DIRSTACK ?? [];
    it.scope.vars.DIRSTACK = rest;
    return changeFolder(it, previous);
  },
  "export declare typeset local readonly": declare,
  unset({ args, scope }) {
    for (const name of args)
      (args.includes("-f") ? scope.functions : scope.vars)[name] = args.includes("-f") ? undefined : [""];
    return "";
  },
  read,
  "mapfile readarray"({ args, scope }) {
    scope.vars[args.at(-1) ?? "MAPFILE"] = linesOf(scope.stdin ?? unknown("input"));
    return "";
  },
  getopts({ args, scope }) {
    for (const name of [args[1] ?? "", "OPTARG"]) scope.vars[name] = [scope.args.length > 1 ? unknown(name) : ""];
    return "";
  },
  set({ args, scope }) {
    const options = parseOptions(args, "-o +o", true);
    if (has(options, "-e") || lastValue(options, "-o") === "errexit") scope.exitsOnError = true;
    if (options.dashes === 0 || /^[^+]/.test(options.operands[0] ?? ""))
      scope.args = [scope.args[0] ?? "", ...options.operands];
    return "";
  },
  shift({ args, scope }) {
    scope.args = scope.args.toSpliced(1, Number(args[0] ?? 1) || 0);
    return "";
  },
  alias({ args, scope }) {
    for (const [, name = "", text] of args.map((arg) => arg.match(/^([^=]+)=(.*)$/s) ?? []))
      scope.functions[name] = text;
    return "";
  },
  "test ["({ args, scope, command }) {
    scope.succeeded = testResult(command.program === "[" ? args.slice(0, -1) : args);
    return "";
  },
  "true false :"({ scope, command }) {
    scope.succeeded = command.program !== "false";
    return "";
  },
  "exit return sleep wait umask shopt": () => "",
  eval: (it) => it.evaluate(it.args.slice(it.args[0] === "--" ? 1 : 0).join(" ")),
  trap(it) {
    const [action = "-", signal] = parseOptions(it.args, "", true).operands;
    const { script } = it.scope;
    if (signal && action !== "-" && it.args[0] !== "-p")
      it.scope.progress.atExit.push(() => it.shell(action, { script }));
    return "";
  },
  "command builtin exec": inThisShell,
};
