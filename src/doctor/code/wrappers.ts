import { basename } from "node:path";
import { has, parseOptions } from "../../shell/options.ts";
import { type Wrapper, wrapperNamed } from "../../shell/programs/wrapper-table.ts";
import type { Invocation, Word } from "./facts.ts";

/** How many of a wrapper's arguments stand before its command. Undefined if it is not given one as separate words. */
function commandStart(args: string[], wrapper: Wrapper): number | undefined {
  const { valued = "", folder = "", line = "", idle = "", skip = 0, joins, hasSubcommands } = wrapper;
  const options = parseOptions(args, `${valued} ${folder} ${line}`, true);
  if (joins || hasSubcommands || has(options, `${idle} ${line}`)) return undefined;
  const start = options.operands.findIndex((word, at) => at >= skip && !/^\w+=|^-$/.test(word));
  return start < 0 || options.operands[start]?.startsWith("-")
    ? undefined
    : args.length - options.operands.length + start;
}

/** The command inside any wrappers, such as `env` and `timeout`. */
export function unwrap(all: Word[]): Pick<Invocation, "program" | "words" | "wrappers"> {
  const wrappers: Invocation["wrappers"] = [];
  for (let words = all; ; ) {
    const [first = "", ...args] = words.map(({ text }) => text);
    const name = basename(first);
    const wrapper = wrapperNamed(name);
    const start = wrapper && commandStart(args, wrapper);
    if (start === undefined) return { program: name, words, wrappers };
    wrappers.push({ name, written: first, flags: args.slice(0, start).filter((arg) => /^-|^\w+=/.test(arg)) });
    words = words.slice(start + 1);
  }
}
