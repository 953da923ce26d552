import { statOf } from "../../lib/fs/files.ts";
import { deletes, type Invocation, inFolder, type Program, type Programs, writes } from "../invocation.ts";
import { has, lastValue, parseOptions, setOf } from "../options.ts";
import { spend, trimSlash } from "../scope.ts";
import { isKnown, unknown } from "../unknown.ts";

/** One way for a file to pass the tests so far. */
interface Match {
  name?: string;
  /** A test applies that no glob can express. */
  narrowed?: boolean;
  empty?: boolean;
  folders?: boolean;
}

interface Action {
  words: string[];
  matches: Match[];
}

const withoutValue =
  "-print -print0 -ls -prune -quit -depth -d -xdev -mount -follow -daystart -true -noleaf -ignore_readdir_race";
const flagTests = "-readable -writable -executable -nouser -nogroup -false";

/** `-path` as a glob below the start. Its stars also match slashes, so one in the middle narrows no further. */
const pathGlob = (pattern: string): string =>
  pattern.replace(/^(\.\/|\*\/?)+/, "").replace(/\/?\*$/, (end) => (end === "*" ? "*" : "/**"));

/** Reads find's expression, and gives each action with the files that reach it. */
function actionsIn(tokens: readonly string[], it: Invocation): Action[] {
  const actions: Action[] = [];
  let at = 0;
  const narrow = (matches: Match[], by: Match): Match[] => matches.map((match) => ({ ...match, ...by }));
  function primary(matches: Match[]): Match[] {
    spend(it.scope.progress, matches.length);
    const token = tokens[at++] ?? "";
    if (token === "(") {
      const inner = either(matches);
      at++;
      return inner;
    }
    if (token === "!" || token === "-not") {
      primary(matches);
      return narrow(matches, { narrowed: true });
    }
    if (/^-(exec|ok)(dir)?$/.test(token)) {
      const start = at;
      while (at < tokens.length && tokens[at] !== ";" && !(tokens[at] === "+" && tokens[at - 1] === "{}")) at++;
      actions.push({ words: [token, ...tokens.slice(start, at++)], matches });
      return matches;
    }
    if (/^-(delete|print0?)$/.test(token)) actions.push({ words: [token], matches });
    if (token === "-empty") return narrow(matches, { empty: true });
    if (setOf(flagTests).has(token)) return narrow(matches, { narrowed: true });
    if (token === "-delete" || setOf(withoutValue).has(token) || /^-a(nd)?$|^[^-]/.test(token)) return matches;
    const value = tokens[at++] ?? "";
    if (/^-f(print|ls)/.test(token)) writes(it, [value]);
    if (token === "-printf") actions.push({ words: [token], matches });
    if (/^-i?name$/.test(token)) return narrow(matches, { name: value });
    if (/^-i?(path|wholename)$/.test(token)) return matches.map((match) => ({ name: pathGlob(value), ...match }));
    if (token === "-type")
      return narrow(matches, { folders: value === "d", ...(/^[fd]/.test(value) ? {} : { narrowed: true }) });
    return /^-(m(ax|in)depth|printf|regextype)$/.test(token) ? matches : narrow(matches, { narrowed: true });
  }
  function either(given: Match[]): Match[] {
    const all: Match[] = [];
    let matches = given;
    while (at < tokens.length && tokens[at] !== ")") {
      if (!/^(-or?|,)$/.test(tokens[at] ?? "")) matches = primary(matches);
      else {
        all.push(...matches);
        matches = narrow(given, { narrowed: true });
        at++;
      }
    }
    return [...all, ...matches];
  }
  const matches = either([{}]);
  return actions.length ? actions : [{ words: ["-print"], matches }];
}

/** What is found, as globs. */
function globsFor(roots: readonly string[], matches: readonly Match[], depth: string | undefined): string[] {
  const globs = roots.flatMap((root) =>
    matches
      .filter(({ empty }) => !empty)
      .flatMap(({ name = "*", narrowed, folders }) => {
        const top = trimSlash(root).replace(/^\/$/, "");
        const last = (name === "*" && narrowed ? unknown("found") : name) + (folders ? "/" : "");
        if (depth === "0") return [root];
        if (depth !== "1") return [last === "*" ? `${top}/**` : `${top}/**/${last}`];
        return last[0] === "*" ? [`${top}/${last}`, `${top}/.${last}`] : [`${top}/${last}`];
      }),
  );
  return [...new Set(globs)];
}

const find: Program = (it) => {
  const args = it.args.slice(it.args.findIndex((arg) => !/^-([HLPEXsx]|O\d|-)$/.test(arg)));
  const start = args.findIndex((arg) => /^(-.|[(!]$)/.test(arg));
  const given = start < 0 ? args : args.slice(0, start);
  const roots = given.length ? given : ["."];
  const depth = args.includes("-maxdepth") ? args[args.indexOf("-maxdepth") + 1] : undefined;
  const isFile = (root: string): boolean => !it.scope.elsewhere && Boolean(statOf(it.path(root))?.isFile());
  let output = "";
  for (const { words, matches } of actionsIn(args.slice(given.length), it)) {
    const [action = "", ...argv] = words;
    const found = roots.flatMap((root) => globsFor([root], matches, isFile(root) ? "0" : depth));
    if (action === "-delete") deletes(it, found);
    else if (action === "-printf") output += `${unknown("found")}\n`;
    else if (action.startsWith("-print")) output += found.map((glob) => `${glob}\n`).join("") || emptyFiles;
    else {
      const where = action.endsWith("dir") ? inFolder(it, roots[0]) : {};
      for (const glob of found.length ? found : [emptyFiles.trim()]) {
        const path = action.endsWith("dir") ? it.path(glob) : glob;
        output += it.run(
          argv.map((word) => word.replaceAll("{}", () => path)),
          where,
        );
      }
    }
  }
  return output;
};

/** Empty files hold nothing to lose or to show, so a name that nothing has stands for them. */
const emptyFiles = "./(empty)\n";

const fd: Program = (it) => {
  const start = it.args.findIndex((arg) => /^(-x|-X|--exec|--exec-batch)$/.test(arg));
  const valued =
    "-e --extension -t --type -E --exclude -d --max-depth -S --size --changed-within --changed-before -j --base-directory";
  const options = parseOptions(start < 0 ? it.args : it.args.slice(0, start), valued);
  const [pattern = "", ...roots] = options.operands;
  const extension = lastValue(options, "-e --extension");
  const literal = pattern.replace(/\\\./g, ".").replace(/^\^|\$$/g, "");
  const plain =
    isKnown(pattern) && /^[\w.-]{2,}$/.test(literal) && (literal[0] !== "." || has(options, "-H --hidden -u"));
  const byPattern = has(options, "-g --glob")
    ? pattern
    : plain
      ? `${pattern[0] === "^" ? "" : "*"}${literal}${pattern.endsWith("$") ? "" : "*"}`
      : undefined;
  const found = globsFor(
    roots.length ? roots : ["."],
    [{ name: extension ? `*.${extension}` : byPattern, narrowed: true }],
    undefined,
  );
  if (start < 0) return found.join("\n");
  const argv = it.args.slice(start + 1).filter((word) => word !== ";");
  const slotted = argv.some((word) => /\{[./]*\}/.test(word)) ? argv : [...argv, "{}"];
  return found.map((glob) => it.run(slotted.map((word) => word.replace(/\{[./]*\}/g, () => glob)))).join("");
};

export const finders: Programs = { "find bfs": find, "fd fdfind": fd };
