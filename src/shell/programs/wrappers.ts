import { shellQuote } from "../../lib/text/text.ts";
import { type Invocation, inFolder, linesOf, type Program, type Programs, writes } from "../invocation.ts";
import { has, lastValue, type Options, parseOptions, valuesOf } from "../options.ts";
import { contentOf, type Scope } from "../scope.ts";
import { isKnown, unknown } from "../unknown.ts";
import { envValued, plainWrappers, sudo, type Wrapper, xargsValued } from "./wrapper-table.ts";

/** Runs words that may start with `NAME=value`, as those after `env` and `sudo` do. */
function runWithVars(it: Invocation, words: readonly string[], changes: Partial<Scope> = {}): string {
  const count = words.findIndex((word) => !/^[\w.-]+=/.test(word));
  // These runners take a Python file in a program's place.
  const isPython =
    /^(uv|pipx|pdm|hatch|rye)$/.test(it.command.program) && /(?<!manage)\.pyw?$|^-$/.test(words[0] ?? "");
  if (count <= 0) return count ? unknown("env") : it.run(isPython ? ["python", ...words] : words, changes);
  const set = Object.fromEntries(words.slice(0, count).map((word) => word.split(/=(.*)/s, 2)));
  const vars = Object.create(changes.vars ?? it.scope.vars);
  for (const name in set) vars[name] = [set[name]];
  return it.run(words.slice(count), { ...changes, vars, exported: { ...it.scope.exported, ...set } });
}

/** Joining words spoils the quotes of `sh -c "a b"`, but that was meant to run, and with some options it does. */
const endsInLine = (words: readonly string[]): boolean => /^-\w*c$/.test(words.at(-2) ?? "");

/** Follows the command that stands among `args`. */
export function unwrap(
  it: Invocation,
  args: readonly string[],
  wrapper: Wrapper,
  changes: Partial<Scope> = {},
): string {
  const { valued = "", skip = 0, line = "", folder = "", idle = "", joins, opensShell } = wrapper;
  const takesValue = `${valued} ${line} ${folder}`;
  const rounds: Options[] = [parseOptions(args, takesValue, true)];
  while (rounds.length <= skip) rounds.push(parseOptions(rounds.at(-1)?.operands.slice(1) ?? [], takesValue, true));
  const given = (names: string): string | undefined => rounds.flatMap((options) => valuesOf(options, names)).at(-1);
  if (rounds.some((options) => has(options, `--help ${idle}`))) return "";
  const words = rounds.at(-1)?.operands ?? [];
  const where = { ...inFolder(it, given(folder)), ...changes };
  const text = given(line) ?? (joins && words.length ? words.join(" ") : undefined);
  if (joins && endsInLine(words)) it.run(words, where);
  if (text !== undefined) return it.shell(text, where);
  return runWithVars(it, words.length || !opensShell ? words : ["sh"], where);
}

const wraps =
  (wrapper: Wrapper): Program =>
  (it) =>
    unwrap(it, it.args, wrapper);

/** A program that runs a command under one of its subcommands. */
const under =
  (subcommands: string, wrapper: Wrapper = {}): Program =>
  (it) => {
    const { operands } = parseOptions(it.args, `${wrapper.valued} ${wrapper.folder}`, true);
    if (!subcommands.split(" ").includes(operands[0] ?? "")) return undefined;
    return unwrap(it, it.args.toSpliced(it.args.length - operands.length, 1), wrapper);
  };

const afterDashes: Program = (it) =>
  it.args.includes("--") ? it.run(it.args.slice(it.args.indexOf("--") + 1)) : undefined;

const env: Program = (it) => {
  const args = it.args[0] === "-" ? it.args.slice(1) : it.args;
  // What follows the string of -S belongs to the command in it.
  const splitAt = args.findIndex((arg) => /^(-[iv0]*S|--split-string)/.test(arg));
  const end = splitAt < 0 ? args.length : splitAt + (/^(-[iv0]*S|--split-string)$/.test(args[splitAt] ?? "") ? 2 : 1);
  const options = parseOptions(args.slice(0, end), envValued, true);
  const words = [...options.operands, ...args.slice(end)];
  const where = inFolder(it, lastValue(options, "-C --chdir"));
  const split = lastValue(options, "-S --split-string");
  if (split !== undefined)
    return it.shell(["env", split.replaceAll("\\_", " "), ...words.map(shellQuote)].join(" "), where);
  return runWithVars(it, words, where);
};

const su: Program = (it) => {
  const options = parseOptions(it.args, "-c --command -s --shell -g -G -u --user");
  const line = lastValue(options, "-c --command");
  if (line !== undefined) return it.shell(line);
  return has(options, "-u --user") ? unwrap(it, it.args, { valued: "-u --user -g -G" }) : it.run(["sh"]);
};

const maxItems = 200;

/** The items that a program takes from its input. With too many to follow one by one, one stands for the rest. */
function itemsOf(input: string | undefined, byWord: boolean): string[] {
  const lines = linesOf(input);
  const items = byWord
    ? lines
        .flatMap((line) => line.match(/"[^"]*"|'[^']*'|\S+/g) ?? [])
        .map((item) => item.replace(/^(["'])(.*)\1$/, "$2"))
    : lines;
  return items.length && items.length <= maxItems ? items : [...items.slice(0, maxItems), unknown("input")];
}

const xargs: Program = (it) => {
  const options = parseOptions(
    it.args.map((arg, at) =>
      at < 4 && /^-i./.test(arg) && it.args.slice(0, at).every((before) => before[0] === "-")
        ? `-I${arg.slice(2)}`
        : arg,
    ),
    xargsValued,
    true,
  );
  const words = options.operands.length ? options.operands : ["echo"];
  const file = lastValue(options, "-a --arg-file");
  if (file) it.note({ kind: "read", how: "show", path: it.path(file) });
  const delimiter = lastValue(options, "-d --delimiter") || "\n";
  const input = (file ? contentOf(it.scope, it.path(file)) : it.scope.stdin)?.replaceAll(delimiter, "\n");
  const mark = lastValue(options, "-I -J --replace") ?? (has(options, "-i --replace") ? "{}" : undefined);
  const items = itemsOf(input, !mark && !has(options, "-0 --null -d --delimiter"));
  const run = (argv: string[]): string => it.run(argv, { stdin: undefined, repeats: true });
  if (mark) return items.map((item) => run(words.map((word) => word.replaceAll(mark, () => item)))).join("");
  if (lastValue(options, "-n --max-args") === "1") return items.map((item) => run([...words, item])).join("");
  return run([...words, ...items]);
};

const parallelValued = `-j --jobs -P --max-procs -n --max-args -N -L -I --replace -S --sshlogin --slf -a --arg-file -d --delimiter -C --colsep
  --delay --timeout --joblog --halt --results --wd --workdir --tmpdir --retries --env --tagstring --load --memfree --nice --block --arg-sep --id`;

/** Each way to take one item from every source that `:::` or `::::` starts. */
function combinations(sources: readonly string[]): string[][] {
  const lists: string[][] = [];
  for (const word of sources) {
    if (word.startsWith(":::")) lists.push(word.startsWith("::::") ? [unknown("input")] : []);
    else lists.at(-1)?.push(word);
  }
  const all = lists.reduce<string[][]>(
    (rows, list) =>
      rows.flatMap((row) => itemsOf(list.join("\n"), false).map((item) => [...row, item])).slice(0, 2 * maxItems),
    [[]],
  );
  return all.length < 2 * maxItems ? all : [...all, lists.map(() => unknown("input"))];
}

const parallel: Program = (it) => {
  const options = parseOptions(it.args, parallelValued, true);
  if (has(options, "--dry-run --help")) return undefined;
  const operands = options.operands.map((word) => (word === lastValue(options, "--arg-sep") ? ":::" : word));
  const start = operands.findIndex((word) => word.startsWith(":::"));
  const words = start < 0 ? operands : operands.slice(0, start);
  const rows = start < 0 ? itemsOf(it.scope.stdin, false).map((item) => [item]) : combinations(operands.slice(start));
  const quoted = has(options, "-q --quote") || (endsInLine(words) && words.at(-1) !== "{}");
  const line = (quoted ? words.map(shellQuote) : words)
    .join(" ")
    .replaceAll(lastValue(options, "-I --replace") ?? "{}", "{}");
  const slot = /\{(\d*)[./]*\}/g;
  const template = line.search(slot) < 0 ? `${line} {}`.trim() : line;
  // Items that make up the command itself are not quoted.
  const quote = (item: string): string => (isKnown(item) && template[0] !== "{" ? shellQuote(item) : item);
  const where = { stdin: undefined, repeats: true, ...inFolder(it, lastValue(options, "--wd --workdir")) };
  return rows
    .map((row) =>
      it.shell(
        template.replace(slot, (_, n) => (n ? row.slice(n - 1, n) : row).map(quote).join(" ")),
        where,
      ),
    )
    .join("");
};

/** Each of these operands or options is a line for a shell. */
const runsLines =
  (valued: string, names = ""): Program =>
  (it) => {
    const options = parseOptions(it.args, `${valued} ${names}`);
    for (const line of [...valuesOf(options, names), ...(valued ? options.operands : [])]) it.shell(line);
  };

const uvValued = "--with --python -p --project --package --extra --group --env-file --from --index --with-requirements";

export const wrappers: Programs = {
  "sudo doas pkexec run0 gsudo"(it) {
    const options = parseOptions(it.args, `${sudo.valued} ${sudo.folder}`, true);
    if (has(options, "-e --edit")) return writes(it, options.operands, { how: "edit" });
    const joins = has(options, "-s -i") && options.operands.length === 1;
    return unwrap(it, it.args, { ...sudo, joins });
  },
  sudoedit: (it) => writes(it, parseOptions(it.args, sudo.valued).operands, { how: "edit" }),
  env,
  "su runuser": su,
  xargs,
  "parallel sem": parallel,
  ...Object.fromEntries(Object.entries(plainWrappers).map(([names, wrapper]) => [names, wraps(wrapper)])),
  script(it) {
    const options = parseOptions(it.args, "-c --command -t");
    const line = lastValue(options, "-c --command");
    return line === undefined ? unwrap(it, it.args, { skip: 1, valued: "-t" }) : it.shell(line);
  },
  "at batch": (it) => it.run(["sh"]),
  hyperfine: runsLines(
    "-w --warmup -r --runs -n --export-json --export-markdown -S",
    "-p --prepare -c --cleanup -s --setup",
  ),
  concurrently: runsLines("-n --names -c --prefix-colors -p --prefix -s --success -m"),
  nodemon: runsLines("", "-x --exec"),
  "nix-shell": runsLines("", "--run --command"),
  nix(it) {
    const at = it.args.findIndex((arg) => arg === "-c" || arg === "--command");
    const tool = it.args[0] === "run" && it.args.includes("--") && it.args[1]?.split("#")[1];
    if (tool) return it.run([tool.replace(/cli\d?$|^open(?=tofu)/, ""), ...it.args.slice(it.args.indexOf("--") + 1)]);
    return at < 0 ? undefined : it.run(it.args.slice(at + 1));
  },
  uv: (it) => under("run", { valued: uvValued, folder: "--directory" })(it),
  uvx: wraps({ valued: uvValued }),
  "poetry pipenv pdm hatch rye pipx pixi volta": under("run", { folder: "-C --directory" }),
  "conda mamba micromamba": under("run", { valued: "-n --name -p --prefix", folder: "--cwd" }),
  "bundle rbenv pyenv nodenv asdf composer fnm": under("exec"),
  direnv: under("exec", { skip: 1 }),
  "microk8s k3s k0s": (it) => (/^(kubectl|helm)$/.test(it.args[0] ?? "") ? it.run(it.args) : undefined),
  "mise aws-vault chamber": afterDashes,
  "op doppler infisical dotenvx devbox railway": (it) =>
    it.args.includes("--")
      ? afterDashes(it)
      : under("run", {
          valued: "-s --service -e --environment --env -p --project -c --config -f --env-file",
          line: "--command",
        })(it),
};
