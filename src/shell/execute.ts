import type { Function as ShellFunction, SyntaxNode } from "unbash";
import { lazy } from "../lib/memo.ts";
import { isAbsolutePath } from "../lib/paths.ts";
import { shellQuote } from "../lib/text/text.ts";
import { expandGlob, isGlob } from "./glob.ts";
import { type Invocation, outputOf, type Program } from "./invocation.ts";
import { byProgram } from "./options.ts";
import { builtins } from "./programs/builtins.ts";
import { elsewhere, followLikelyCommand } from "./programs/elsewhere.ts";
import { linesInOptions } from "./programs/escapes.ts";
import { files } from "./programs/files.ts";
import { finders } from "./programs/find.ts";
import { frameworks } from "./programs/frameworks.ts";
import { git } from "./programs/git.ts";
import { interpreters } from "./programs/interpreters.ts";
import { just } from "./programs/just.ts";
import { make } from "./programs/make.ts";
import { packages } from "./programs/packages.ts";
import { windows } from "./programs/powershell.ts";
import { noteSecretArguments, readers } from "./programs/readers.ts";
import { runByPath, shells } from "./programs/shells.ts";
import { task } from "./programs/task.ts";
import { cacheFolder, text } from "./programs/text.ts";
import { transfers } from "./programs/transfers.ts";
import { wrappers } from "./programs/wrappers.ts";
import { remoteChange } from "./remote.ts";
import { deeper, pathIn, type Scope, spend, subshell, trimSlash } from "./scope.ts";
import type { Change, Effect, SimpleCommand } from "./types.ts";
import { downloaded, startsUnknown } from "./unknown.ts";

/** The way back into shell syntax, for programs that run shell code. */
export interface Interpreter {
  text(text: string, scope: Scope): string;
  node(node: SyntaxNode, scope: Scope): string;
}

const programs = lazy(() =>
  byProgram<Program>({
    ...builtins,
    ...text,
    ...wrappers,
    ...shells,
    ...elsewhere,
    ...finders,
    ...frameworks,
    ...files,
    ...readers,
    ...transfers,
    ...packages,
    ...interpreters,
    ...windows,
    ...make,
    git,
    just,
    "task go-task": task,
    hub: (it) => it.run(["git", ...it.args]),
    "git-reset git-clean git-checkout git-push": (it) => it.run(["git", it.command.program.slice(4), ...it.args]),
  }),
);

/** Whether the analysis knows what a program does. */
export const isKnownProgram = (name: string): boolean => programs().has(name);

/** `$GIT` is taken for git. Case is dropped because macOS and Windows drop it when they look for a program. */
function programName(word: string): string {
  const name = word.slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1).toLowerCase();
  return name
    .replace(/^⟦(\w+?)(?:_(?:bin|cmd|path))?⟧$/, "$1")
    .replace(/\.(exe|cmd|com)$/, "")
    .replace(/^g(rm|mv|cp|dd|sed|find|xargs|shred|chmod|chown|timeout|tar|truncate)$/, "$1");
}

export function describeCommand([name = "", ...args]: readonly string[], scope: Scope): SimpleCommand {
  const { cwd, via, exported: vars, stdin, elsewhere, inNewContainer, script, consumed, repeats, inTests } = scope;
  return {
    program: programName(name),
    args,
    cwd,
    via,
    vars,
    stdin,
    elsewhere,
    inNewContainer,
    script,
    consumed,
    repeats,
    inTests,
  };
}

const holds = (folder: string, path: string): boolean => path === folder || path.startsWith(`${folder}/`);

export function record(change: Change, command: SimpleCommand, { progress, mounts }: Scope): void {
  const add = (effect: Change, by = command): unknown => progress.effects.push({ ...effect, command: by } as Effect);
  spend(progress, 1);
  if (change.kind === "remote") return void add(change);
  if (/^\/dev\/(null|stdout|stderr|stdin|tty|zero|u?random|fd\/\d+)$/.test(change.path) && change.kind !== "delete")
    return;
  const [there, here] = mounts?.find(([folder]) => holds(folder, change.path)) ?? [];
  if (there && here)
    add(
      { ...change, path: (here + change.path.slice(there.length)).replace("//", "/") },
      { ...command, elsewhere: undefined },
    );
  else add(change);
  if (change.kind !== "delete" || change.movedTo) return;
  for (const [place, origin] of progress.moves)
    if (holds(trimSlash(change.path), place)) add({ ...change, path: origin });
}

/** `name | name` or `name &` as a statement of the function's own body. */
function forksItself({ name, body }: ShellFunction): boolean {
  const isSelf = (node: SyntaxNode): boolean => node.type === "Command" && node.name?.value === name.value;
  const statements = body.type === "BraceGroup" || body.type === "Subshell" ? body.body.commands : [];
  return statements.some(({ command, background }) =>
    command.type === "Pipeline" ? command.commands.filter(isSelf).length > 1 : background && isSelf(command),
  );
}

function callFunction(name: string, command: SimpleCommand, scope: Scope, interpreter: Interpreter): string {
  const definition = scope.functions[name] ?? "";
  const outer = { args: scope.args, inside: scope.inside };
  scope.inside = [...scope.inside, name];
  let output: string;
  if (typeof definition === "string") {
    output = interpreter.text([definition, ...command.args.map(shellQuote)].join(" "), scope);
  } else {
    command.forksItself = forksItself(definition);
    scope.args = [scope.args[0] ?? "", ...command.args];
    output = deeper(scope, () => interpreter.node(definition.body, scope));
  }
  Object.assign(scope, outer, { succeeded: undefined });
  return output;
}

function invocationOf(command: SimpleCommand, scope: Scope, interpreter: Interpreter): Invocation {
  const child = (changes?: Partial<Scope>): Scope =>
    subshell(scope, { via: [...scope.via, command.program], ...changes });
  return {
    command,
    args: command.args,
    scope,
    path: (word) => pathIn(scope, word),
    note: (change) => record(change, command, scope),
    run(argv, changes) {
      const inner = child(changes);
      return argv.length ? deeper(inner, () => execute(argv, inner, interpreter)) : "";
    },
    shell: (text, changes) => interpreter.text(text, child(changes)),
    evaluate: (text) => interpreter.text(text, scope),
  };
}

/** What a variable that stands for a program is taken for, by the arguments that it is given. */
function likelyProgram([first = "", second]: readonly string[]): string[] {
  if (/^-([rR]f|f[rR])$/.test(first)) return ["rm"];
  if (/^(reset --hard|push (-f|--force)|clean -[dx]*f[dx]*)$/.test(`${first} ${second}`)) return ["git"];
  return first.startsWith("-") ? ["sh"] : [];
}

/** Follows one command whose words are expanded, and gives what it would print. */
export function execute(words: readonly string[], scope: Scope, interpreter: Interpreter): string {
  const [first = "", ...rest] = words;
  const name =
    (isAbsolutePath(first) && isGlob(first) && expandGlob(first)[0]) ||
    (first.includes("/") && scope.progress.links.get(pathIn(scope, first))) ||
    first;
  const argv = name === first ? words : [name, ...rest];
  const command = describeCommand(argv, scope);
  spend(scope.progress, scope.depth > 1 ? 1 + (argv.length >> 3) : 1);
  scope.progress.commands.push(command);
  if (scope.functions[name] && !scope.inside.includes(name)) return callFunction(name, command, scope, interpreter);

  const it = invocationOf(command, scope, interpreter);
  const remote = remoteChange(command);
  if (remote) it.note(remote);
  if (name.startsWith(downloaded)) it.note({ kind: "run", path: downloaded, downloaded: true });
  const known = programs().get(command.program) ?? programs().get(command.program.replace(/(?<=\w\w)[-\d.]+$/, ""));
  let output = known?.(it);
  if (name.includes("/") && (!known || !isAbsolutePath(name))) output = runByPath(it, name) ?? output;
  // A variable that is not known may be empty, or a wrapper, as `$SUDO` is.
  else if (!known && startsUnknown(name) && argv[1]) output = it.run([...likelyProgram(command.args), ...command.args]);
  if (!known && output === undefined) {
    noteSecretArguments(it);
    followLikelyCommand(it);
  }
  for (const line of linesInOptions(command)) it.shell(line);
  return output ?? cacheFolder(it) ?? `${outputOf(it)}\n`;
}
