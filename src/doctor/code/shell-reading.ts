import type { Redirection, Word as ShellWord, SyntaxNode } from "unbash";
import { bashCommand, bashSyntax } from "./bashisms.ts";
import { argumentsOf, type Facts, type Flow, type Invocation, type Sink, type Word } from "./facts.ts";
import { eventHole, hole } from "./holes.ts";
import { jqCall, pathsIn } from "./jq.ts";
import { printed } from "./printed.ts";
import { outputOfCommand } from "./shell-output.ts";
import { nameOf, textOf, wordText } from "./shell-words.ts";

type Streams = Pick<Invocation, "stdin" | "stdout" | "stderr" | "writes" | "hereDocument">;

/** What surrounds a command. */
export interface CommandContext
  extends Flow,
    Streams,
    Pick<Invocation, "status" | "background" | "upstream" | "pipelineEnd"> {
  onError: boolean;
  /** The arguments of the function that is running. */
  positionals?: string[];
  calls: string[];
}

export interface Reading {
  text: string;
  facts: Facts;
  assigned: Map<string, number>;
  values: Map<string, string>;
  functions: Map<string, { body: SyntaxNode; exits: boolean; called: boolean }>;
  folder?: string;
  /** Characters of function bodies that may still be read again at a call. */
  budget: number;
}

export const slice = ({ text }: Reading, node: SyntaxNode): string => text.slice(node.pos, node.end);

export const lookup = (reading: Reading, around: CommandContext) => (name: string) =>
  /^\d$/.test(name) ? around.positionals?.[Number(name) - 1] : reading.values.get(name);

export function wordOf(reading: Reading, word: ShellWord, around: CommandContext): Word {
  return { text: wordText(word, lookup(reading, around), around.stdin !== "other"), at: word.pos, end: word.end };
}

export function redirected(
  reading: Reading,
  redirects: readonly Redirection[],
  around: CommandContext,
): CommandContext {
  const next = { ...around };
  for (const redirect of redirects) {
    if (redirect.type === "HereDoc") {
      const { parts, text, pos, end } = redirect.body;
      next.hereDocument = { text: parts ? textOf(parts, lookup(reading, around), false) : text, at: pos, end };
      next.stdin = next.hereDocument.text.trim() === eventHole ? "copy" : "other";
    } else if (redirect.target) {
      const target = wordOf(reading, redirect.target, around);
      const descriptor = redirect.descriptor?.type === "FileDescriptor" ? redirect.descriptor.value : 1;
      const streams = new Map<string, Sink>([
        ["&1", next.stdout],
        ["&2", next.stderr],
        ["/dev/stdout", next.stdout],
        ["/dev/stderr", next.stderr],
      ]);
      const stream = streams.get((redirect.operator === ">&" ? "&" : "") + target.text);
      if (redirect.operator.startsWith("<")) {
        if (target.text !== "/dev/stdin") next.stdin = target.text === eventHole ? "copy" : "other";
        continue;
      }
      if (!stream && redirect.operator !== ">&") next.writes = [...next.writes, target];
      if (descriptor === 1) next.stdout = stream ?? "file";
      if (descriptor === 2 || redirect.operator.startsWith("&")) next.stderr = stream ?? "file";
    }
  }
  return next;
}

export function record(reading: Reading, invocation: Invocation, { onError }: CommandContext): void {
  const { facts } = reading;
  const { at, program, branch, byDefault, exitAfter, stdout, stdin } = invocation;
  const flow = { at, branch, byDefault, exitAfter };
  const args = argumentsOf(invocation);
  facts.invocations.push(invocation);
  const bashism = bashCommand(invocation);
  if (bashism) facts.bashisms.push({ at, ...bashism });
  if (program === "cd" || program === "pushd") reading.folder = args.at(-1) ?? hole("HOME");
  if (program === "exit")
    facts.exits.push({ ...flow, onError, code: /^\d+$/.test(args[0] ?? "") ? Number(args[0]) : undefined });
  if (program === "read" && stdin === "event" && reading.assigned.get(args.at(-1) ?? "") === 1)
    reading.values.set(args.at(-1) ?? "", eventHole);
  const output = outputOfCommand(invocation);
  if (output !== undefined && (stdout === "stdout" || stdout === "stderr"))
    facts.prints.push({ ...flow, stream: stdout, ...printed(output) });
  const jq = jqCall(invocation);
  if (jq?.onStdin && stdin !== "other") for (const path of pathsIn(jq.filter)) facts.fields.push({ at, path });
}

/** Records what a node tells by itself, whatever its parts are. */
export function note(reading: Reading, node: SyntaxNode, around: CommandContext): void {
  const { facts, assigned } = reading;
  const at = node.pos;
  const bashism = bashSyntax(node, reading.text);
  if (bashism) facts.bashisms.push({ at, ...bashism });
  if (node.type === "Script") {
    for (const { pos, message } of node.errors ?? []) facts.syntaxErrors.push({ at: pos, message });
  } else if (node.type === "Function") {
    reading.functions.set(node.name.value, {
      body: node.body,
      exits: /\bexit\b/.test(slice(reading, node)),
      called: false,
    });
  } else if (node.type === "Assignment") {
    if (node.value.type === "Word" && assigned.get(node.name) === 1)
      reading.values.set(node.name, wordOf(reading, node.value, around).text);
  } else if (node.type === "SimpleExpansion" || node.type === "ParameterExpansion") {
    const name = nameOf(node) ?? "";
    const operation = node.type === "ParameterExpansion" ? node.operation : undefined;
    const otherwise = operation?.type === "Default" ? operation.operand.text.replace(/["']/g, "") : "";
    if (operation?.type === "Unknown") facts.syntaxErrors.push({ at, message: `bad substitution ${node.text}` });
    else if (!assigned.has(name) && !(around.positionals && /^\d$/.test(name)))
      facts.variables.push({ name, at, end: node.end, hasDefault: otherwise !== "" });
  }
}
