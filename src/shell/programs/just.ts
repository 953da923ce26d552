import { posix } from "node:path";
import { ancestors } from "../../lib/git/repo.ts";
import { joinPath } from "../../lib/paths.ts";
import { type Invocation, inFolder, type Program } from "../invocation.ts";
import { has, lastValue, parseOptions } from "../options.ts";
import { lookUp } from "../parameters.ts";
import { contentOf, spend } from "../scope.ts";
import { isKnown, unknown } from "../unknown.ts";
import { entering, followRecipe } from "./shells.ts";

interface Recipe {
  /** As written, such as `name`, `target="dist"` or `*rest`. */
  parameters: string[];
  /** As written, such as `build` or `(push "main")`. */
  needs: string[];
  attributes: string;
  body: string[];
}

interface Justfile {
  path: string;
  /** Expressions, by the names of their variables. Settings stand under `set NAME`, and aliases under `alias NAME`. */
  values: Map<string, string>;
  recipes: Map<string, Recipe>;
  /** The paths that a module's file may have. */
  modules: Map<string, string[]>;
}

const quoted = String.raw`"(?:[^"\\]|\\.)*"|'[^']*'|\x60[^\x60]*\x60`;
const token = new RegExp(String.raw`(?:${quoted}|\([^()]*\)|[^\s:"'\x60(#])+|:|#.*`, "g");
const term = new RegExp(String.raw`${quoted}|[\w-]+(?:\([^()]*\))?|\S`, "g");

function read(it: Invocation, path: string, file: Justfile, depth = 0): Justfile {
  const folder = posix.dirname(path);
  let [recipe, attributes]: [Recipe | undefined, string] = [undefined, ""];
  for (const line of (contentOf(it.scope, path) ?? "").split(/\r?\n/)) {
    if (!line || /^\s/.test(line)) {
      recipe?.body.push(line);
      continue;
    }
    recipe = undefined;
    const [, keyword = "", name = "", value] =
      line.match(/^(?:export +)?((?:set|alias) +)?([\w-]+) *(?::= *(.*))?$/) ?? [];
    const [, kind, module = "", source] = line.match(/^(import|mod)\?? +([\w-]*) *(?:["'](.*)["'])?\s*$/) ?? [];
    const [first = "", ...rest] =
      line
        .slice(0, 2000)
        .match(token)
        ?.filter((each) => each[0] !== "#") ?? [];
    const colon = rest.indexOf(":");
    if (line[0] === "[") attributes += line;
    else if (kind === "import" && source && depth < 3) read(it, joinPath(folder, source), file, depth + 1);
    else if (kind === "mod")
      file.modules.set(
        module,
        [source ?? `${module}.just`, `${source ?? module}/mod.just`, `${source ?? module}/justfile`].map((each) =>
          joinPath(folder, each),
        ),
      );
    else if (name && (keyword || value)) file.values.set(keyword.replace(/ +/, " ") + name, value ?? "true");
    else if (colon >= 0) {
      const needs =
        rest
          .slice(colon + 1)
          .join(" ")
          .replaceAll(" : : ", "::")
          .match(/\([^()]*\)|[\w:-]+/g) ?? [];
      recipe = { parameters: rest.slice(0, colon), needs, attributes, body: [] };
      file.recipes.set(first.replace("@", ""), recipe);
      attributes = "";
    }
  }
  return file;
}

function open(it: Invocation, paths: readonly string[]): Justfile | undefined {
  const path = paths.find((each) => contentOf(it.scope, each));
  return path ? read(it, path, { path, values: new Map(), recipes: new Map(), modules: new Map() }) : undefined;
}

/** Strings, variables, `+`, `/`, backticks and the plainest functions are followed. All else gives an unknown. */
function evaluate(it: Invocation, text: string, file: Justfile, given: ReadonlyMap<string, string>, depth = 0): string {
  spend(it.scope.progress, 1, text.length);
  const inner = (expression: string): string => evaluate(it, expression, file, given, depth + 1);
  const terms: string[] = text.match(term) ?? [];
  if (depth > 10 || terms.includes("if")) return unknown("value");
  const values = terms.slice(0, terms.includes("#") ? terms.indexOf("#") : undefined).map((each) => {
    if (/^["']./.test(each)) return each.slice(1, -1);
    if (/^`./.test(each)) return it.shell(each.slice(1, -1), { consumed: true, script: "the justfile" }).trim();
    if (!/^\w/.test(each)) return each === "/" ? "/" : "";
    const [, call, list = ""] = each.match(/^(\w+)\((.*)\)$/) ?? [];
    const [first = "", second] = list.split(",");
    if (!call) return given.get(each) ?? (file.values.has(each) ? inner(file.values.get(each) ?? "") : unknown(each));
    if (/^(justfile|source)_dir/.test(call)) return posix.dirname(file.path);
    if (call.startsWith("home_dir")) return it.scope.progress.home;
    if (call.startsWith("env")) return lookUp(it.scope, inner(first))?.[0] ?? (second ? inner(second) : unknown(call));
    return call === "quote" ? `'${inner(first)}'` : unknown(call);
  });
  return values.join("");
}

/** Follows the recipe that `words` start with, and gives the words that are left for the next. */
function follow(
  it: Invocation,
  file: Justfile,
  words: readonly string[],
  overrides: ReadonlyMap<string, string>,
): string[] {
  const [written = "", ...args] = words.flatMap((word, at) => (at ? word : word.split("::")));
  const module = open(it, file.modules.get(written) ?? []);
  if (module) return follow(it, module, args.length ? args : [defaultOf(module)], overrides);
  const name = file.values.get(`alias ${written}`) ?? written;
  const recipe = file.recipes.get(name);
  const changes = recipe && entering(it.scope, `${file.path}#${name}`, `the recipe "${name}"`);
  if (!recipe || !changes) return [];
  const positional = [...args];
  const given = new Map(overrides);
  const value = (expression: string): string => evaluate(it, expression, file, given);
  const vars = Object.create(it.scope.vars);
  for (const parameter of recipe.parameters) {
    const [, many, key = "", fallback] = parameter.match(/^([*+])?\$?([\w-]+)(?:=(.*))?$/) ?? [];
    const taken = args.splice(0, many ? args.length : 1);
    given.set(key, taken.length ? taken.join(" ") : value(fallback ?? ""));
    vars[key] = [given.get(key)];
  }
  const inside = { ...it, scope: { ...it.scope, inside: changes.inside ?? [] } };
  for (const need of recipe.needs) {
    const [target = "", ...expressions] = need.replace(/^\(|\)$/g, "").match(token) ?? [];
    follow(inside, file, expressions.includes(":") ? [need] : [target, ...expressions.map(value)], overrides);
  }
  const folder =
    recipe.attributes.match(/working-directory[(:] *(["'].*?["'])/)?.[1] ?? file.values.get("set working-directory");
  const cwd = recipe.attributes.includes("no-cd")
    ? it.scope.cwd
    : joinPath(posix.dirname(file.path), value(folder ?? ""));
  const indent = recipe.body.find((line) => line.trim())?.search(/\S/);
  const text = recipe.body
    .map((line) => line.slice(indent))
    .join("\n")
    .replace(/\{\{([^{}]*)\}\}/g, (_, expression) => value(expression));
  const interpreter = text.match(/^#!.*\b(python|node|ruby|perl)/)?.[1];
  const scope = { ...changes, cwd, vars, args: [name, ...positional] };
  if (interpreter) it.run([interpreter, "-"], { ...scope, stdin: text });
  else if (text.startsWith("#!") || recipe.attributes.includes("script")) followRecipe(it, [text], scope);
  else
    followRecipe(
      it,
      text.split(/(?<!\\)\n/).map((line) => line.replace(/^\s*[@?-]+/, "")),
      scope,
    );
  return args;
}

const defaultOf = ({ recipes }: Justfile): string =>
  [...recipes].find(([, { attributes }]) => /[[ ]default[\],]/.test(attributes))?.[0] ?? [...recipes.keys()][0] ?? "";

const idle =
  "-n --dry-run -l --list -s --show --summary --dump --evaluate --fmt --init -e --edit --variables -h --help -V --version";

export const just: Program = (it) => {
  const args = it.args.flatMap((arg, at) =>
    arg === "--set"
      ? `${it.args[at + 1]}=${it.args[at + 2]}`
      : it.args.slice(Math.max(0, at - 2), at).includes("--set")
        ? []
        : arg,
  );
  const options = parseOptions(args, "-f --justfile -d --working-directory --shell -E --dotenv-path --color", true);
  const cwd = inFolder(it, lastValue(options, "-d --working-directory")).cwd ?? it.scope.cwd;
  if (has(options, idle) || !isKnown(cwd)) return;
  const named = lastValue(options, "-f --justfile");
  const usual = [...ancestors(cwd)].flatMap((folder) =>
    ["justfile", "Justfile", ".justfile"].map((name) => joinPath(folder, name)),
  );
  const file = open(it, named ? [it.path(named)] : usual);
  if (!file) return;
  const count = options.operands.findIndex((word) => !/^[\w-]+=/.test(word));
  const settings = count < 0 ? options.operands : options.operands.slice(0, count);
  const overrides = new Map(settings.map((word) => word.split(/=(.*)/s, 2) as [string, string]));
  let words = count < 0 ? [defaultOf(file)] : options.operands.slice(count);
  while (words.length) words = follow(it, file, words, overrides);
};
