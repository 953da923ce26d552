import { lazy, memo } from "../lib/memo.ts";
import { residentCache } from "../lib/resident.ts";
import { textIndex } from "../lib/text/text-index.ts";
import { wildcard } from "../lib/text/wildcards.ts";
import { isDryRun, optionsOf } from "./grammar.ts";
import { byProgram, has, type Options } from "./options.ts";
import type { SimpleCommand } from "./types.ts";

type Fits = (text: string) => boolean;

interface Pattern {
  program: Fits;
  /** In order. Undefined stands for any number of words. */
  words: (Fits | undefined)[];
  flags: { names: string; value?: Fits; absent: boolean }[];
  /** The pattern names a dry run or help, which no other pattern matches. */
  rehearsal: boolean;
  /** Text that the program, the operands and the options' values hold, if each stands between zero bytes. */
  pieces: string[];
}

const npmAliases = { i: "install", in: "install", add: "install", un: "uninstall", rm: "uninstall", t: "test" };
const aliases = byProgram({
  npm: new Map(Object.entries({ ...npmAliases, remove: "uninstall", "run-script": "run", pub: "publish" })),
  "pnpm bun": new Map(Object.entries({ i: "install", rm: "remove" })),
});

function inAnyCase(pattern: string): Fits {
  const fits = wildcard(pattern.toLowerCase());
  return (text) => fits(text.toLowerCase());
}

function compile(text: string): Pattern {
  const [program = "", ...tokens] = (text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((token) =>
    token.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"),
  );
  const isFlag = (token: string): boolean => /^!?-[^-]|^!?--./.test(token);
  const name = program.replace(/^[^|]*\//, "");
  const words = tokens.filter((token) => !isFlag(token) && token !== "--");
  const values = tokens.flatMap((token) => token.match(/^-[^=]*=(.+)/s)?.[1] ?? []);
  return {
    program: wildcard(name),
    pieces: [name, ...words, ...values].flatMap((word) =>
      word === "..." || word.includes("|") ? [] : `\0${word}\0`.split("*"),
    ),
    words: words.map((word) => (word === "..." || word === "*" ? undefined : inAnyCase(word))),
    flags: tokens.filter(isFlag).flatMap((token) => {
      const [, not, names = "", value] = token.match(/^(!?)([^=]*)(?:=(.*))?$/s) ?? [];
      const each = /^-[a-zA-Z]{2,3}$/.test(names) && !not ? [...names.slice(1)].map((letter) => `-${letter}`) : [names];
      return each.map((name) => ({
        names: name.replaceAll("|", " "),
        value: value === undefined ? undefined : inAnyCase(value),
        absent: Boolean(not),
      }));
    }),
    rehearsal: / --(dry-?run|help)/.test(text),
  };
}

/** Whether the operands start with these words. Tracks every place that the words so far can end at. */
function startsWith({ operands, doubtful }: Options, words: Pattern["words"], alias?: Map<string, string>): boolean {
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
        if (word(operand) || (end === 0 && alias?.has(operand) && word(alias.get(operand) ?? ""))) next.push(at + 1);
        if (!gap && !doubtful.has(at)) break;
      }
    }
    if (!next.length) return false;
    ends = next;
    gap = false;
  }
  return true;
}

function hasFlag(command: SimpleCommand, { names, value }: Pattern["flags"][number]): boolean {
  const options = optionsOf(command);
  if (!value) return has(options, names);
  // An option that is not known to take a value has it in the next word.
  const next = (name: string): string[] => command.args.filter((_, at) => command.args[at - 1] === name);
  return names.split(" ").some((name) => {
    const given = options.flags.get(name);
    return given && (given.length ? given : next(name)).some(value);
  });
}

function fits({ program, words, flags, rehearsal }: Pattern, command: SimpleCommand): boolean {
  if (!program(command.program)) return false;
  const options = optionsOf(command);
  return (
    startsWith(options, words, aliases.get(command.program)) &&
    flags.every((flag) => hasFlag(command, flag) !== flag.absent) &&
    (rehearsal || !isDryRun(command))
  );
}

const compiled = residentCache<Pattern>("shell.patterns", 2000);

/**
 * Whether a command fits a pattern such as `npm publish` or `git push --force|-f`: the program, then the words that its
 * operands start with, and options in any place. `a|b` is either, `*` in a word is any text, `...` is any number of
 * words, and `!--flag` must be absent. Dry runs and help match only a pattern that names them.
 */
export const matches = (text: string, command: SimpleCommand): boolean =>
  fits(
    compiled(text, "", () => compile(text)),
    command,
  );

function wordsOf(command: SimpleCommand): string {
  const { operands, flags } = optionsOf(command);
  const spelledOut = operands.flatMap((operand) => aliases.get(command.program)?.get(operand) ?? []);
  return ["", command.program, ...operands, ...spelledOut, ...[...flags.values()].flat(), ""].join("\0");
}

const manyPatterns = 40;

/** Makes a function that gives the entries with a pattern that a command fits. It tries only the likely patterns. */
export function patternIndex<T>(
  entries: readonly T[],
  patternsOf: (entry: T) => readonly string[],
): (command: SimpleCommand) => T[] {
  const all = entries.flatMap((entry) =>
    patternsOf(entry).map((text) => {
      // Most patterns are for programs that never run, and a hook's own process would compile them for nothing.
      const names = `|${text.split(" ", 1)[0]}|`;
      return { entry, names, isPlain: !/[*/"'\s]/.test(names), pattern: lazy(() => compile(text)) };
    }),
  );
  const byName = memo<(command: SimpleCommand) => readonly (typeof all)[number][]>(500);
  return (command) => {
    const name = command.program;
    const likely = byName(name, "", () => {
      const own = all.filter(({ names, isPlain, pattern }) =>
        isPlain ? names.includes(`|${name}|`) : pattern().program(name),
      );
      if (own.length < manyPatterns) return () => own;
      const index = textIndex(own, ({ pattern }) => pattern().pieces);
      return (each) => index(wordsOf(each));
    });
    const fitting = likely(command).filter(({ pattern }) => fits(pattern(), command));
    return [...new Set(fitting.map(({ entry }) => entry))];
  };
}
