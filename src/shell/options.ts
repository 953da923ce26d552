export interface Options {
  operands: string[];
  /** Each option as written, and each letter of a cluster, with its values. */
  flags: Map<string, string[]>;
  /** The places in `operands` of words that follow an option which is not known, and so may be its value. */
  doubtful: Set<number>;
  /** How many operands stand before `--`, if there is one. */
  dashes?: number;
}

const lists = new Map<string, Set<string>>();

/** Tables write a set of names as one string, split here once. */
export function setOf(names: string): Set<string> {
  const set = lists.get(names) ?? new Set(names.split(/\s+/).filter(Boolean));
  lists.set(names, set);
  return set;
}

/**
 * Reads arguments as getopt would. `valued` names the options that take a value.
 * With `leading`, options end at the first operand, as they do for a program that runs another.
 */
export function parseOptions(args: readonly string[], valued = "", leading = false): Options {
  const takesValue = setOf(valued);
  const options: Options = { operands: [], flags: new Map(), doubtful: new Set() };
  const add = (name: string, value?: string): void => {
    const values = options.flags.get(name) ?? [];
    if (value !== undefined) values.push(value);
    options.flags.set(name, values);
  };
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    const isOption = arg.length > 1 && arg[0] === "-";
    if (arg === "--" || (leading && !isOption)) {
      if (arg === "--") options.dashes = options.operands.length;
      options.operands = options.operands.concat(args.slice(arg === "--" ? at + 1 : at));
      break;
    }
    const equals = arg.indexOf("=");
    if (!isOption) options.operands.push(arg);
    else if (takesValue.has(arg)) add(arg, args[++at]);
    else if (equals > 0 && (arg[1] === "-" || !takesValue.has(arg.slice(0, 2))))
      add(arg.slice(0, equals), arg.slice(equals + 1));
    else {
      const letters = arg[1] === "-" ? [] : [...arg.slice(1, 40)];
      const valuedAt = letters.findIndex((letter) => takesValue.has(`-${letter}`));
      for (const letter of valuedAt < 0 ? letters : letters.slice(0, valuedAt)) add(`-${letter}`);
      if (valuedAt >= 0) add(`-${letters[valuedAt]}`, arg.slice(valuedAt + 2).replace(/^=(?=.)/, "") || args[++at]);
      else {
        add(arg);
        options.doubtful.add(options.operands.length);
      }
    }
  }
  return options;
}

/** Whether any of these options is given, and not as `--name=false`. */
export function has({ flags }: Options, names: string): boolean {
  for (const name of setOf(names)) if (flags.has(name) && flags.get(name)?.at(-1) !== "false") return true;
  return false;
}

/** The same, for git and GNU tools, which take any unambiguous start of a long option. */
export function hasAbbreviated(options: Options, names: string): boolean {
  const given = [...options.flags.keys()].filter((flag) => flag.startsWith("--"));
  return has(options, names) || given.some((flag) => [...setOf(names)].some((name) => name.startsWith(flag)));
}

export const valuesOf = ({ flags }: Options, names: string): string[] =>
  [...setOf(names)].flatMap((name) => flags.get(name) ?? []);

export const lastValue = (options: Options, names: string): string | undefined => valuesOf(options, names).at(-1);

/** A table whose keys each name several programs, as a map by program. */
export function byProgram<T>(table: Record<string, T>): Map<string, T> {
  return new Map(Object.entries(table).flatMap(([names, value]) => names.split(/\s+/).map((name) => [name, value])));
}
