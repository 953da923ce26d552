import type {
  AndOr,
  Assignment,
  Case,
  Command,
  CompoundList,
  For,
  If,
  ParsedScript,
  Pipeline,
  Redirection,
  Select,
  SyntaxNode,
  TestCommand,
  While,
} from "unbash";
import { nameFits } from "../lib/text/wildcards.ts";
import { describeCommand, execute, type Interpreter, record } from "./execute.ts";
import { lookUp } from "./parameters.ts";
import { testResult } from "./programs/builtins.ts";
import { noteWritten, openRedirects } from "./redirects.ts";
import { deeper, rejoin, type Scope, spend, subshell } from "./scope.ts";
import { parsedParts, syntaxProblem } from "./syntax.ts";
import { isKnown, unknown } from "./unknown.ts";
import { expandText, expandWord, type Substitute, substitutionsIn } from "./words.ts";

const maxTurns = 200;

function walkScript(script: ParsedScript | undefined, scope: Scope): string {
  const error = script?.errors?.[0]?.message;
  if (!script) scope.progress.problems.push("a substitution is nested too deeply");
  if (error && !scope.script) scope.progress.problems.push(syntaxProblem(scope, error));
  // What the parser recovers from a long broken text is slow to follow.
  if (error && script.end - script.pos > 2 ** 16) return "";
  return deeper(scope, () => walkAll(script?.commands ?? [], scope));
}

const substitute: Substitute = (script, scope) => walkScript(script, subshell(scope, { consumed: true, piped: false }));

const walkAll = (nodes: readonly SyntaxNode[], scope: Scope): string =>
  nodes.reduce((output, node) => output + walk(node, scope), "");

export const interpreter: Interpreter = {
  text: (text, scope) => parsedParts(text, scope).reduce((output, part) => output + walkScript(part, scope), ""),
  node: (node, scope) => walk(node, scope),
};

/** Sets a variable, and gives the assignment as text. */
function assign({ name, value, append, index }: Assignment, scope: Scope): string {
  const before = append ? (lookUp(scope, name) ?? []) : [];
  if (index) substitutionsIn(index, scope, substitute);
  if (value.type === "ArrayValue") {
    scope.vars[name] = before.concat(value.elements.flatMap((word) => expandWord(word, scope, substitute)));
    spend(scope.progress, before.length);
  } else {
    const text = (before[0] ?? "") + expandText(value, scope, substitute);
    scope.vars[name] = [index ? unknown(name) : text];
  }
  return `${name}=${scope.vars[name]?.[0] ?? ""}`;
}

/** Runs `work` with its input and output in place. The files that they open count as effects of `argv`. */
function redirected(redirects: readonly Redirection[], argv: string[], scope: Scope, work: () => string): string {
  if (!redirects.length) return work();
  const { stdin, output, changes } = openRedirects(redirects, scope, substitute);
  const outer = { stdin: scope.stdin, consumed: scope.consumed };
  const command = describeCommand(argv, scope);
  for (const change of changes) record(change, command, scope);
  Object.assign(scope, { stdin, consumed: scope.consumed || Boolean(output) });
  const printed = work();
  // `exec` with no command keeps its redirections.
  Object.assign(scope, outer, argv.join() === "exec" && { stdin });
  if (output) noteWritten(scope, output, printed);
  // `> >(sh)` was opened before its input was known.
  for (const redirect of printed ? redirects : [])
    if (redirect.type !== "HereDoc" && redirect.target?.text.startsWith(">("))
      expandWord(redirect.target, subshell(scope, { stdin: printed }), substitute);
  return output ? "" : printed;
}

const mentions = (word: Command["args"][number], name: string): boolean =>
  word.type === "Word" && word.text[0] !== "'" && (word.text.includes(`$${name}`) || word.text.includes(`\${${name}`));

function walkCommand(node: Command, scope: Scope): string {
  const wordsIn = (where: Scope): string[] =>
    (node.name ? [node.name, ...node.args] : []).flatMap((word) =>
      word.type === "Word" ? expandWord(word, where, substitute) : assign(word, where),
    );
  const argv = wordsIn(scope);
  const assignments = node.prefix.filter((item) => item.type === "Assignment");
  const inner = argv.length && assignments.length ? subshell(scope) : scope;
  for (const assignment of assignments) {
    const value = assign(assignment, inner).slice(assignment.name.length + 1);
    if (inner !== scope) inner.exported = { ...inner.exported, [assignment.name]: value };
  }
  // The shell expands `DIR=a rm -r $DIR` with the old value, but its author meant the new one. Both are followed.
  if (inner !== scope && assignments.some(({ name }) => node.args.some((word) => mentions(word, name))))
    execute(wordsIn(inner), subshell(inner), interpreter);
  // `IFS= read name` must set its variable in this shell.
  const target = argv[0] === "read" || argv[0] === "cd" ? scope : inner;
  return redirected(node.redirects, argv, target, () => {
    // `tee >(sh) <<EOF` hands the document on, which was not open when the words were expanded.
    if (node.redirects.length && node.args.some((word) => word.text.startsWith(">("))) wordsIn(subshell(target));
    return argv.length ? execute(argv, target, interpreter) : assignments.length ? "" : (scope.stdin ?? "");
  });
}

function walkPipeline({ commands, prefixes }: Pipeline, scope: Scope): string {
  if (commands.length === 1) {
    const output = walkAll(commands, scope);
    if (prefixes.some(({ type }) => type === "Negation")) scope.succeeded = undefined;
    return output;
  }
  let stdin = scope.stdin;
  for (const [at, command] of commands.entries()) {
    const piped = at < commands.length - 1;
    stdin = walk(command, subshell(scope, { stdin, piped, consumed: scope.consumed || piped }));
  }
  scope.succeeded = undefined;
  return stdin ?? "";
}

/** In a script, a branch that its arguments rule out is left out. In the line itself, every branch counts. */
const certain = (scope: Scope): boolean | undefined => (scope.script ? scope.succeeded : undefined);

/** Follows ways of which one is taken. Undefined is the way on which nothing happens. */
function branch(ways: readonly (SyntaxNode | undefined)[], scope: Scope): string {
  if (ways.length === 1) return ways[0] ? walk(ways[0], scope) : "";
  const branches = ways.map(() => subshell(scope));
  const outputs = ways.map((way, at) => (way ? walk(way, branches[at] ?? scope) : ""));
  rejoin(scope, branches);
  return outputs.filter(Boolean).join("\n");
}

const isTest = (node?: SyntaxNode): boolean =>
  node?.type === "TestCommand" || (node?.type === "Command" && /^(\[|test|false)$/.test(node.name?.value ?? ""));

function walkAndOr({ commands, operators }: AndOr, scope: Scope): string {
  let output = "";
  for (const [at, command] of commands.entries()) {
    const operator = operators[at - 1];
    const known = operator && certain(scope);
    if (operator && known === (operator === "||")) continue;
    if (operator === "||" && command.type === "Command" && /^(exit|return)$/.test(command.name?.value ?? ""))
      scope.ifCdFails = undefined;
    const optional = known === undefined && (operator === "||" || isTest(commands[at - 1]));
    const printed = optional ? branch([command, undefined], scope) : walk(command, scope);
    // `$(realpath . || pwd)` prints one path, whichever of the two runs.
    const isSame = operator === "||" && printed.trim() === output.trim();
    if (!isSame) output += operator === "||" && output && printed ? `\n${printed}` : printed;
    if (operator && known === undefined) scope.succeeded = undefined;
  }
  return output;
}

function walkIf(node: If, scope: Scope): string {
  const ways: (CompoundList | undefined)[] = [];
  for (const { clause, then } of [node, ...node.elif]) {
    walk(clause, scope);
    if (certain(scope) !== false) ways.push(then);
    if (certain(scope)) return branch(ways, scope);
  }
  return branch([...ways, node.else], scope);
}

function walkCase({ word, items }: Case, scope: Scope): string {
  const value = expandText(word, scope, substitute);
  const patterns = items.map(({ pattern }) => pattern.map((each) => expandText(each, scope, substitute)));
  const decided =
    scope.script && isKnown(value + patterns) && items.every(({ terminator }) => !terminator?.includes("&"));
  if (!decided) return branch([...items.map(({ body }) => body), undefined], scope);
  return branch([items[patterns.findIndex((each) => each.some((pattern) => nameFits(pattern, value)))]?.body], scope);
}

/** The values to follow a loop for. A count runs once, as a pattern. */
function turns(values: string[]): string[] {
  if (values.length > 3 && values.every((value) => /^\d+$/.test(value))) return ["[0-9]*"];
  return values.length > maxTurns ? [...values.slice(0, maxTurns), unknown("item")] : values;
}

/** Follows a loop's body. */
function walkTurn(body: SyntaxNode, scope: Scope): string {
  const { repeats } = scope;
  scope.repeats = true;
  const output = walk(body, scope);
  scope.repeats = repeats;
  return output;
}

function walkFor({ name, wordlist, body }: For | Select, scope: Scope): string {
  const values = wordlist?.flatMap((word) => expandWord(word, scope, substitute)) ?? scope.args.slice(1);
  return turns(values.length || scope.script ? values : [unknown(name.value)]).reduce((output, value) => {
    scope.vars[name.value] = [value];
    return output + walkTurn(body, scope);
  }, "");
}

function walkWhile({ clause, body, kind }: While, scope: Scope): string {
  const first = clause.commands[0]?.command;
  const head = first?.type === "AndOr" ? first.commands[0] : first;
  const reads = head?.type === "Command" && head.name?.value === "read";
  const lines = reads ? scope.stdin?.split(/[\n\0]/).filter(Boolean) : undefined;
  const { stdin } = scope;
  const output = (lines?.length ? turns(lines) : [stdin]).reduce((printed: string, line) => {
    scope.stdin = line;
    walk(clause, scope);
    return certain(scope) === (kind === "until") ? printed : printed + walkTurn(body, scope);
  }, "");
  scope.stdin = stdin;
  return output;
}

function walkTest(node: TestCommand, scope: Scope): string {
  const test = node.expression;
  const text = (word: Parameters<typeof expandText>[0]): string => expandText(word, scope, substitute);
  if (test.type === "TestBinary") scope.succeeded = testResult([text(test.left), test.operator, text(test.right)]);
  else if (test.type === "TestUnary") scope.succeeded = testResult([test.operator, text(test.operand)]);
  else substitutionsIn(node, scope, substitute);
  return "";
}

/** Follows one node, and gives what it would print. */
function walk(node: SyntaxNode, scope: Scope): string {
  spend(scope.progress, node.type === "Statement" ? 1 : 0);
  scope.succeeded = undefined;
  switch (node.type) {
    case "Statement": {
      const output = walk(node.command, node.background ? subshell(scope) : scope);
      if (scope.ifCdFails && !(scope.script && scope.exitsOnError)) scope.cwd = scope.ifCdFails;
      scope.ifCdFails = undefined;
      return output;
    }
    case "Command":
      return walkCommand(node, scope);
    case "Pipeline":
      return walkPipeline(node, scope);
    case "AndOr":
      return walkAndOr(node, scope);
    case "Redirected":
      return redirected(node.redirects, [], scope, () => walk(node.command, scope));
    case "CompoundList":
      return walkAll(node.commands, scope);
    case "BraceGroup":
      return walk(node.body, scope);
    case "Subshell":
    case "Coproc":
      return walk(node.body, subshell(scope));
    case "If":
      return walkIf(node, scope);
    case "Case":
      return walkCase(node, scope);
    case "For":
    case "Select":
      return walkFor(node, scope);
    case "While":
      return walkWhile(node, scope);
    case "TestCommand":
      return walkTest(node, scope);
    case "Function":
      scope.functions[node.name.value] = node;
      return "";
    case "ArithmeticFor":
      for (const part of [node.initialize, node.test, node.update]) if (part) substitutionsIn(part, scope, substitute);
      return walkTurn(node.body, scope);
    default:
      substitutionsIn(node, scope, substitute);
      return "";
  }
}
