import { posix } from "node:path";
import { statOf } from "../../lib/fs/files.ts";
import { type Invocation, type Program, type Programs, reads } from "../invocation.ts";
import { has, lastValue, parseOptions } from "../options.ts";
import { contentOf, LimitPassed, limits, type Scope } from "../scope.ts";
import { downloaded, isKnown } from "../unknown.ts";

// Tools write these, and they hold nothing of the project's own.
const generated =
  /\/(configure|config\.status|libtool|gradlew|mvnw|activate|nvm\.sh)$|\/node_modules\/|^\/(usr|bin|sbin|opt|nix|etc)\/|\/\.(bashrc|zshrc|profile|bash_profile)$/;

const ofTests = /(^|[/#._:-])((pre|post)?tests?|specs?|e2e|conftest)($|[/._:-])/;

/** The changes to a scope for following a script, or undefined if that one is under way already. */
export function entering({ inside, cwd, inTests }: Scope, key: string, script: string): Partial<Scope> | undefined {
  if (inside.includes(key)) return undefined;
  if (inside.filter((name) => name.includes("/")).length >= limits.scriptDepth)
    throw new LimitPassed(`its scripts start one another more than ${limits.scriptDepth} levels deep`);
  const name = key.startsWith(`${cwd}/`) ? key.slice(cwd.length) : `/${posix.basename(key)}`;
  return { inside: [...inside, key], script, inTests: inTests || ofTests.test(name) };
}

/** Follows each line in a shell of its own. A runner's own syntax may be left in one, so what does not parse may well run. */
export function followRecipe(it: Invocation, lines: readonly string[], changes: Partial<Scope>): void {
  const { problems } = it.scope.progress;
  const count = problems.length;
  for (const line of lines) it.shell(line, changes);
  problems.length = count;
}

/** The code in a file that is about to run, and the scope for it. What the line itself wrote counts as part of the line. */
export function openCode(it: Invocation, word: string): { code: string; changes: Partial<Scope> } | undefined {
  const { scope } = it;
  const isInput = /^(-|\/dev\/stdin|\/(dev|proc\/self)\/fd\/\d)$/.test(word) && !scope.progress.written.has(word);
  if (isInput) return { code: scope.stdin ?? "", changes: { stdin: undefined } };
  const path = it.path(word);
  it.note({ kind: "run", path });
  const fresh = scope.progress.written.has(path);
  const code = fresh || !generated.test(path) ? contentOf(scope, path) : undefined;
  const changes = code && entering(scope, path, posix.basename(path));
  return code && changes ? { code, changes: fresh ? { ...changes, script: scope.script } : changes } : undefined;
}

function openScript(it: Invocation, word: string): ReturnType<typeof openCode> {
  const opened = openCode(it, word);
  if (opened) return { ...opened, code: opened.code.replaceAll("\r\n", "\n") };
  const path = it.path(word);
  if (!it.scope.elsewhere && !generated.test(path) && (statOf(path)?.size ?? 0) > limits.fileBytes)
    it.scope.progress.problems.push(`${posix.basename(path)} is over the limit of 256 KiB for a script`);
  return undefined;
}

/** Other shells' syntax is close enough to find commands in, but its errors are none. */
function leniently(it: Invocation, work: () => string | undefined): string | undefined {
  const { problems } = it.scope.progress;
  const count = problems.length;
  const output = work();
  if (/^(fish|t?csh|nu|elvish|xonsh)$/.test(it.command.program)) problems.length = count;
  return output;
}

const shell: Program = (it) => {
  const args = it.args
    .filter((arg) => arg !== "-n" || !it.args.includes("+n"))
    .map((arg) => (/^\+[a-zA-Z]+$/.test(arg) && !/[oO]/.test(arg) ? "-x" : arg.replace(/^\+([oO])$/, "-$1")));
  const options = parseOptions(args, "-o -O --rcfile --init-file --command --emulate --init-command", true);
  if (has(options, "-n --version --help") || lastValue(options, "-o") === "noexec") return "";
  const [first, ...rest] = options.operands;
  const fresh = { exitsOnError: has(options, "-e") };
  const { BASH_ENV, PROMPT_COMMAND } = it.command.vars;
  const startup = lastValue(options, "--rcfile --init-file") ?? BASH_ENV;
  if (startup) it.run(["source", startup], { exported: {} });
  const early = lastValue(options, "--init-command") ?? (has(options, "-i") ? PROMPT_COMMAND : undefined);
  if (early) it.shell(early, { exported: {} });
  const line = lastValue(options, "--command") ?? (has(options, "-c") ? (first ?? "") : undefined);
  if (line !== undefined) return leniently(it, () => it.shell(line, { ...fresh, args: rest.length ? rest : ["sh"] }));
  const file = has(options, "-s") ? undefined : first;
  reads(it, [file], { how: has(options, "-x -v") ? "show" : "load" });
  const opened = openScript(it, file ?? "-");
  const params = file === undefined ? ["sh", ...options.operands] : options.operands;
  return opened && leniently(it, () => it.shell(opened.code, { ...fresh, ...opened.changes, args: params }));
};

const source: Program = (it) => {
  const [file, ...rest] = it.args.slice(it.args[0] === "--" ? 1 : 0);
  reads(it, [file], { how: "load" });
  const opened = file && openScript(it, file);
  if (!opened) return "";
  const { scope } = it;
  const outer = { inside: scope.inside, script: scope.script, args: scope.args, stdin: scope.stdin };
  Object.assign(scope, opened.changes, { args: [it.path(file), ...(rest.length ? rest : scope.args.slice(1))] });
  const output = it.evaluate(opened.code);
  Object.assign(scope, outer);
  return output;
};

/** A program that is given by its path is followed if it is a script. */
export function runByPath(it: Invocation, word: string): string | undefined {
  const path = it.path(word);
  if (!isKnown(path) || (generated.test(path) && !it.scope.progress.written.has(path))) return undefined;
  const code = contentOf(it.scope, path);
  if (word.endsWith(".sh") && code === undefined) return it.run(["sh", word, ...it.args]);
  if (code === undefined || code.includes("\0") || (code.startsWith(downloaded) && !word.endsWith(".sh"))) {
    it.note({ kind: "run", path });
    return undefined;
  }
  // A runner such as `uv run --script` is handed the script, and starts the interpreter itself.
  if (it.scope.shebangOf === path) return it.run([/\.[cm]?[jt]s$/.test(path) ? "node" : "python", word, ...it.args]);
  const shebang = code
    .match(/^#!\s*(.{1,200})/)?.[1]
    ?.trim()
    .split(/\s+/);
  return it.run([...(shebang ?? ["sh"]), word, ...it.args], { shebangOf: path });
}

export const shells: Programs = {
  "sh bash zsh dash ksh mksh ash rbash yash posh fish csh tcsh nu elvish xonsh shell": shell,
  "source .": source,
};
