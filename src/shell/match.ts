import { memo } from "../lib/memo.ts";
import { residentCache } from "../lib/resident.ts";
import { isDryRun, optionsOf } from "./grammar.ts";
import { byProgram, has, type Options } from "./options.ts";
import type { SimpleCommand } from "./types.ts";

interface Pattern {
  program: RegExp;
  /** In order. Undefined stands for any number of words. */
  words: (RegExp | undefined)[];
  flags: { names: string; value?: RegExp; absent: boolean }[];
  /** The pattern names a dry run or help, which no other pattern matches. */
  rehearsal: boolean;
}

const npmAliases = { i: "install", in: "install", add: "install", un: "uninstall", rm: "uninstall", t: "test" };
const aliases = byProgram<Record<string, string>>({
  npm: { ...npmAliases, remove: "uninstall", "run-script": "run", pub: "publish" },
  "pnpm bun": { i: "install", rm: "remove" },
});

const wildcard = (word: string, flags = "s"): RegExp =>
  new RegExp(`^(?:${word.replace(/[.+?^${}()[\]\\]/g, "\\$&").replace(/\*+/g, ".*")})$`, flags);

function compile(text: string): Pattern {
  const [program = "", ...tokens] = (text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((token) =>
    token.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"),
  );
  const isFlag = (token: string): boolean => /^!?-[^-]|^!?--./.test(token);
  return {
    program: wildcard(program.replace(/^[^|]*\//, "")),
    words: tokens
      .filter((token) => !isFlag(token) && token !== "--")
      .map((word) => (word === "..." || word === "*" ? undefined : wildcard(word, "is"))),
    flags: tokens.filter(isFlag).flatMap((token) => {
      const [, not, names = "", value] = token.match(/^(!?)([^=]*)(?:=(.*))?$/s) ?? [];
      const each = /^-[a-zA-Z]{2,3}$/.test(names) && !not ? [...names.slice(1)].map((letter) => `-${letter}`) : [names];
      return each.map((name) => ({
        names: name.replaceAll("|", " "),
        value: value === undefined ? undefined : wildcard(value, "is"),
        absent: Boolean(not),
      }));
    }),
    rehearsal: / --(dry-?run|help)/.test(text),
  };
}

/** Whether the operands start with these words. Tracks every place that the words so far can end at. */
function startsWith({ operands, doubtful }: Options, words: Pattern["words"], alias?: Record<string, string>): boolean {
  let ends = [0];
  let gap = false;
  for (const word of words) {
    if (!word) {
      gap = true;
      continue;
    }
    const next: number[] = [];
    let reached = 0;
    for (const end of ends) {
      for (let at = Math.max(end, reached); at < operands.length; at++) {
        const operand = operands[at] ?? "";
        reached = at + 1;
        if (word.test(operand) || (end === 0 && alias?.[operand] && word.test(alias[operand]))) next.push(at + 1);
        if (!gap && !doubtful.has(at)) break;
      }
    }
    if (!next.length) return false;
    ends = next;
    gap = false;
  }
  return true;
}

function hasFlag(options: Options, { names, value }: Pattern["flags"][number]): boolean {
  if (!value) return has(options, names);
  return names.split(" ").some((name) => options.flags.get(name)?.some((given) => value.test(given)));
}

const compiled = residentCache<Pattern>("shell.patterns", 2000);

/**
 * Whether a command fits a pattern such as `npm publish` or `git push --force|-f`: the program, then the words that its
 * operands start with, and options in any place. `a|b` is either, `*` in a word is any text, `...` is any number of
 * words, and `!--flag` must be absent. Dry runs and help match only a pattern that names them.
 */
export function matches(text: string, command: SimpleCommand): boolean {
  const { program, words, flags, rehearsal } = compiled(text, "", () => compile(text));
  if (!program.test(command.program)) return false;
  const options = optionsOf(command);
  return (
    startsWith(options, words, aliases.get(command.program)) &&
    flags.every((flag) => hasFlag(options, flag) !== flag.absent) &&
    (rehearsal || !isDryRun(command))
  );
}

/** Makes a function that gives the entries with a pattern that a command fits. It tries only that program's patterns. */
export function patternIndex<T>(
  entries: readonly T[],
  patternsOf: (entry: T) => readonly string[],
): (command: SimpleCommand) => T[] {
  const all = entries.flatMap((entry) =>
    patternsOf(entry).map((pattern) => ({ entry, pattern, programs: `|${pattern.split(" ", 1)[0]}|` })),
  );
  const byName = memo<typeof all>(500);
  return (command) => {
    const name = command.program;
    const candidates = byName(name, "", () =>
      all.filter(({ programs }) => programs.includes(`|${name}|`) || programs.includes(`|${name.split(".")[0]}.*|`)),
    );
    return [...new Set(candidates.filter(({ pattern }) => matches(pattern, command)).map(({ entry }) => entry))];
  };
}
