import { posix } from "node:path";
import { findRepo } from "../../lib/git/repo.ts";
import { isGlob } from "../glob.ts";
import { type Invocation, isFolder, type Program, type Programs, reads, writes } from "../invocation.ts";
import { has, lastValue, parseOptions } from "../options.ts";
import { lookUp } from "../parameters.ts";
import { noteWritten } from "../redirects.ts";
import { contentOf, spend, trimSlash } from "../scope.ts";
import { isKnown, unknown } from "../unknown.ts";

const escapes: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\\": "\\" };

export const decodeEscapes = (text: string): string =>
  text.replace(/\\(?:x([\da-f]{1,2})|u([\da-f]{4})|(0?[0-7]{1,3})|(.))/gis, (whole, hex, wide, octal, letter) =>
    letter ? (escapes[letter] ?? whole) : String.fromCharCode(Number.parseInt(hex ?? wide ?? octal, octal ? 8 : 16)),
  );

const echo: Program = ({ args }) => {
  const start = args.findIndex((arg) => !/^-[neE]+$/.test(arg));
  const flags = args.slice(0, start).join("");
  const text = start < 0 ? "" : args.slice(start).join(" ");
  return (flags.includes("e") ? decodeEscapes(text) : text) + (flags.includes("n") ? "" : "\n");
};

const printf: Program = ({ args, scope }) => {
  const options = parseOptions(args, "-v", true);
  const [format = "", ...values] = options.operands;
  let output = "";
  let used = 0;
  do {
    spend(scope.progress, 0, format.length);
    output += decodeEscapes(format).replace(/%[-+ #\d.]{0,9}([a-zA-Z%])/g, (_, kind) =>
      kind === "%" ? "%" : kind === "b" ? decodeEscapes(values[used++] ?? "") : (values[used++] ?? ""),
    );
  } while (used && used < values.length);
  const name = lastValue(options, "-v");
  if (name) scope.vars[name] = [output];
  return name ? "" : output;
};

/** What a filter is given: its files, or else its input. Files are opened only if the output goes somewhere. */
function inputOf(it: Invocation, words: readonly string[]): string | undefined {
  reads(it, words);
  if (!it.scope.consumed) return undefined;
  const parts = (words.length ? words : ["-"]).map((word) =>
    word === "-" ? it.scope.stdin : contentOf(it.scope, it.path(word)),
  );
  return parts.map((part) => part ?? `${unknown("input")}\n`).join("");
}

/** A filter whose output follows from its input. */
const filter =
  (valued: string, convert: (text: string, it: Invocation) => string | undefined): Program =>
  (it) => {
    const input = inputOf(it, parseOptions(it.args, valued).operands);
    return input !== undefined && isKnown(input) ? convert(input, it) : undefined;
  };

const ofPath =
  (convert: (path: string, it: Invocation) => string): Program =>
  (it) => {
    const [word] = parseOptions(it.args).operands;
    return word === undefined || (!isKnown(word) && !word.includes("/")) ? undefined : convert(word, it);
  };

const mktemp: Program = (it) => {
  const options = parseOptions(it.args, "-p --suffix");
  const [template] = options.operands;
  const temp = lastValue(options, "-p --tmpdir") ?? lookUp(it.scope, "TMPDIR")?.[0] ?? "/tmp";
  const path = it.path(template && !has(options, "-t -p --tmpdir") ? template : `${temp}/tmp.XXXXXX`);
  it.scope.progress.made.add(path);
  return path;
};

/** The top of the worktree, as `git rev-parse --show-toplevel` prints it. */
export const worktreeOf = ({ scope }: Invocation, cwd: string): string | undefined =>
  scope.elsewhere || !isKnown(cwd) ? undefined : findRepo(cwd)?.root;

const printsCache =
  /^(go env GO(MOD)?CACHE|brew --cache|uv (tool|python) dir|(pip3?|uv|yarn) cache dir|npm (config )?get cache|pnpm store path|poetry (env info (-p|--path)|config cache-dir)|pipenv --venv)$/;

/** Stands for the folder that a package manager prints as its cache, or as an environment that it can make again. */
export const cacheFolder = ({ command, scope }: Invocation): string | undefined =>
  scope.consumed && command.args.length < 4 && printsCache.test([command.program, ...command.args].join(" "))
    ? `${scope.progress.home}/.cache/${command.program}`
    : undefined;

export const text: Programs = {
  "echo print": echo,
  printf,
  yes: ({ args }) => `${args.join(" ") || "y"}\n`,
  cat: (it) => inputOf(it, parseOptions(it.args).operands),
  tee(it) {
    const options = parseOptions(it.args);
    const how = has(options, "-a --append") ? "append" : "replace";
    writes(it, options.operands, { how });
    for (const word of options.operands)
      noteWritten(it.scope, { path: it.path(word), how }, it.scope.stdin ?? unknown("input"));
    return it.scope.stdin;
  },
  sponge: (it) => writes(it, parseOptions(it.args).operands),
  sort(it) {
    const options = parseOptions(it.args, "-o --output -k -t -T -S");
    writes(it, [lastValue(options, "-o --output")]);
    return inputOf(it, options.operands);
  },
  "uniq tac": (it) => inputOf(it, parseOptions(it.args, "-f -s -w").operands.slice(0, 1)),
  rev: filter("", (input) => input.replace(/.+/g, (line) => [...line].reverse().join(""))),
  base64: filter("-w --wrap -b -o --output", (input, { args }) =>
    has(parseOptions(args), "-d -D --decode")
      ? Buffer.from(input, "base64").toString()
      : Buffer.from(input).toString("base64"),
  ),
  xxd: filter("-l -s -c -g", (input, { args }) =>
    has(parseOptions(args), "-r") ? Buffer.from(input.replace(/\s/g, ""), "hex").toString() : undefined,
  ),
  pwd: ({ scope }) => scope.cwd,
  "whoami logname": ({ scope }) => lookUp(scope, "USER")?.[0],
  "which whence": ({ args }) => args.at(-1),
  dirname: ofPath((path) => posix.dirname(path)),
  basename: ofPath((path, { args }) => posix.basename(path, args[1])),
  "realpath readlink": ofPath((path, it) => trimSlash(it.path(path))),
  mktemp,
  seq: () => "[0-9]*",
  ls(it) {
    if (!it.scope.consumed) return undefined;
    const { operands } = parseOptions(it.args);
    const named = operands.length && operands.every((word) => isGlob(word) || !isFolder(it.scope, it.path(word)));
    return named ? operands.join("\n") : undefined;
  },
};
