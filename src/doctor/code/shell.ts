import {
  type AndOr,
  type Command,
  forEachChild,
  type If,
  type Pipeline,
  parse,
  type Statement,
  type SyntaxNode,
} from "unbash";
import { argumentsOf, type Facts, type Invocation, noFacts, refusal } from "./facts.ts";
import { eventHole } from "./holes.ts";
import { consumesStdin, isTest, outputOfCommand } from "./shell-output.ts";
import { type CommandContext, lookup, note, type Reading, record, redirected, slice, wordOf } from "./shell-reading.ts";
import { assignmentCounts, nameOf, textOf } from "./shell-words.ts";
import { unwrap } from "./wrappers.ts";

const looksForProgram = /\b(command -v|which|type|hash|cd|source) |(^|\s)\. /;

const within = (around: CommandContext, node: SyntaxNode, byDefault = false): CommandContext => ({
  ...around,
  branch: `${around.branch}${node.pos}/`,
  byDefault: around.byDefault && byDefault,
});

/** The status that the script exits with once it reaches `node`. `otherwise` is that of what follows. */
function exitFrom(reading: Reading, node: SyntaxNode, otherwise: number | undefined): number | undefined {
  if (node.type === "Statement") return exitFrom(reading, node.command, otherwise);
  if (node.type === "BraceGroup")
    return node.body.commands.reduceRight((next, statement) => exitFrom(reading, statement, next), otherwise);
  const text = slice(reading, node);
  const code = text.match(/^exit (\d+)$/)?.[1];
  if (code) return Number(code);
  const mayExit = text
    .match(/[\w-]+/g)
    ?.some((word) => /^(exit|exec|return)$/.test(word) || reading.functions.get(word)?.exits);
  return mayExit && !/^(echo|printf) /.test(node.type === "Command" ? text : "") ? undefined : otherwise;
}

function command(reading: Reading, node: Command, outer: CommandContext): void {
  forEachChild(node, (child) => walk(reading, child, outer));
  const written = [node.name, ...node.args].filter((word) => word?.type === "Word");
  const around = redirected(reading, node.redirects, outer);
  const words = written.map((word) => wordOf(reading, word, outer));
  const invocation: Invocation = { ...around, ...unwrap(words), at: node.pos, folder: reading.folder };
  for (const part of written.flatMap(({ parts = [] }) => parts)) {
    if (!nameOf(part) && part.type !== "CommandExpansion") continue;
    const text = textOf([part], lookup(reading, around), false);
    reading.facts.unquoted.push({ text, at: part.pos, end: part.end, program: invocation.program });
  }
  // A bare `exec >file` redirects all that follows.
  if (invocation.program === "exec") Object.assign(outer, { stdout: around.stdout, stderr: around.stderr });
  const called = reading.functions.get(words[0]?.text ?? "");
  if (!called) record(reading, invocation, around);
  else if (reading.budget > 0 && !around.calls.includes(invocation.program)) {
    called.called = true;
    reading.budget -= called.body.end - called.body.pos;
    const calls = [...around.calls, invocation.program];
    walk(reading, called.body, { ...around, calls, positionals: argumentsOf(invocation) });
  }
}

function list(reading: Reading, statements: readonly Statement[], outer: CommandContext): void {
  const exits = [outer.exitAfter];
  for (const statement of statements.toReversed()) exits.push(exitFrom(reading, statement, exits.at(-1)));
  const around = { ...outer };
  statements.forEach((statement, index) => {
    const next = statements[index + 1];
    const readsStatus = next && slice(reading, next).includes("$?");
    const passes = next && /^exit( "?\$\?"?)?$/.test(slice(reading, next));
    around.status = !next || passes ? outer.status : readsStatus ? "tested" : "lost";
    around.exitAfter = exits[statements.length - 1 - index];
    around.background = outer.background || Boolean(statement.background);
    walk(reading, statement.command, around);
    const text = slice(reading, statement);
    if (statement.command.type !== "Function" && /\b(exit 0|return)\b/.test(text) && !refusal.test(text))
      around.byDefault = false;
  });
}

function andOr(reading: Reading, node: AndOr, around: CommandContext): void {
  const lastOr = node.operators.lastIndexOf("||");
  const forgiven = /^(true|:|exit 0|echo\b.*)$/s.test(slice(reading, node.commands.at(-1) ?? node));
  const refusesAt = node.commands.findIndex((item) => refusal.test(slice(reading, item)));
  const onError = around.onError || looksForProgram.test(slice(reading, node.commands[0] ?? node));
  node.commands.forEach((item, index) => {
    const [before, after, next] = [node.operators[index - 1], node.operators[index], node.commands[index + 1]];
    const otherwise = before === "||" && refusesAt >= 0 && refusesAt < index;
    walk(reading, item, {
      ...(index ? { ...within(around, item, otherwise), onError: before === "||" ? onError : around.onError } : around),
      status: index > lastOr ? around.status : forgiven && index === lastOr ? "lost" : "tested",
      exitAfter: next && after === "&&" ? exitFrom(reading, next, around.exitAfter) : around.exitAfter,
    });
  });
}

function pipeline(reading: Reading, node: Pipeline, around: CommandContext): void {
  const last = node.commands.at(-1);
  const pipelineEnd = last?.type === "Command" ? redirected(reading, last.redirects, around).stdout : "unknown";
  let { stdin, upstream } = around;
  for (const item of node.commands) {
    const piped = item === last ? {} : ({ stdout: "pipe", status: "lost", pipelineEnd } as const);
    walk(reading, item, { ...around, ...piped, stdin, upstream });
    upstream = reading.facts.invocations.at(-1);
    const passesOn =
      upstream && (upstream.program === "tee" || (upstream.program === "cat" && consumesStdin(upstream)));
    const echoes = upstream && String(outputOfCommand(upstream)).trim() === eventHole;
    stdin = echoes || (passesOn && upstream?.stdin !== "other") ? "copy" : "other";
  }
}

function branches(reading: Reading, node: If, around: CommandContext): void {
  for (const arm of [node, ...node.elif]) {
    walk(reading, arm.clause, {
      ...(arm === node ? around : within(around, arm)),
      status: "tested",
      exitAfter: undefined,
    });
    walk(reading, arm.then, { ...within(around, arm.then), onError: looksForProgram.test(slice(reading, arm.clause)) });
  }
  if (node.else) walk(reading, node.else, within(around, node.else, refusal.test(slice(reading, node.then))));
}

/** What surrounds the parts of a node. */
function inside(reading: Reading, node: SyntaxNode, around: CommandContext): CommandContext {
  switch (node.type) {
    case "Redirected":
      return redirected(reading, node.redirects, around);
    case "CaseItem":
      return within(
        around,
        node,
        node.pattern[0]?.text === "*" && refusal.test(reading.text.slice(Math.max(0, node.pos - 2000), node.pos)),
      );
    case "For":
    case "While":
      return { ...within(around, node), exitAfter: undefined };
    case "CommandExpansion":
    case "ProcessSubstitution":
      return { ...around, stdout: "capture", status: "tested", writes: [], hereDocument: undefined };
    default:
      return around;
  }
}

function walk(reading: Reading, node: SyntaxNode, around: CommandContext): void {
  note(reading, node, around);
  if (node.type === "Script" || node.type === "CompoundList") list(reading, node.commands, around);
  else if (node.type === "Command") command(reading, node, around);
  else if (node.type === "AndOr") andOr(reading, node, around);
  else if (node.type === "Pipeline") pipeline(reading, node, around);
  else if (node.type === "If") branches(reading, node, around);
  else if (node.type !== "Function") {
    const inner = inside(reading, node, around);
    forEachChild(node, (child) => walk(reading, child, inner));
  }
}

function endsInTest(last: Statement | undefined): boolean {
  if (last?.command.type !== "AndOr" || last.command.operators.includes("||")) return false;
  return last.command.commands.slice(0, -1).some((item) => {
    const decides = item.type === "Pipeline" ? item.commands.at(-1) : item;
    return decides?.type === "TestCommand" || (decides?.type === "Command" && isTest(decides.name?.value ?? ""));
  });
}

export function readShell(text: string): Facts {
  const facts = noFacts();
  const assigned = assignmentCounts(text);
  const reading: Reading = { text, facts, assigned, values: new Map(), functions: new Map(), budget: 200_000 };
  const script = parse(text);
  const top: CommandContext = {
    branch: "",
    byDefault: true,
    exitAfter: 0,
    stdin: "event",
    stdout: "stdout",
    stderr: "stderr",
    writes: [],
    status: "passed",
    background: false,
    onError: false,
    calls: [],
  };
  // Statements are read in order, but what follows one is judged first, so the functions must be known by then.
  for (const statement of script.commands)
    if (statement.command.type === "Function") walk(reading, statement.command, top);
  walk(reading, script, top);
  for (const { body, called } of [...reading.functions.values()]) {
    const unknown = { stdin: "other", stdout: "unknown", stderr: "unknown", status: "tested" } as const;
    if (!called) walk(reading, body, { ...within(top, body), ...unknown, exitAfter: undefined, positionals: [] });
  }
  const last = script.commands.at(-1);
  if (endsInTest(last)) facts.endsInTest = last?.pos;
  return facts;
}
