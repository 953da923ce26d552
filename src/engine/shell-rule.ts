import {
  type Assignment,
  type Command,
  forEachChild,
  parse,
  type Script,
  type SyntaxNode,
  type Word,
  type WordPart,
} from "unbash";

/** A command line as the host's rules see it. It knows less than the guard: no `sh -c`, no paths, no aliases. */
export interface RuleView {
  /** For each simple command, its text, then the other forms that count as the command itself. */
  commands: string[][];
  /** The commands that wrappers run. */
  wrapped: string[];
  /** The line is one plain command with an argument that is known only at run time, so a rule can be told apart by its program alone. */
  dynamic: boolean;
  /** The host gives up on this syntax, and then runs every hook that has a rule for the tool. */
  opaque: boolean;
}

const opaqueSyntax = new Set([
  "BraceGroup",
  "Function",
  "Case",
  "Select",
  "Coproc",
  "ArithmeticFor",
  "ProcessSubstitution",
  "BraceExpansion",
  "ParameterExpansion",
  "AnsiCQuoted",
  "LocaleString",
  "ExtendedGlob",
]);

/** Programs that run another, with their options that take a value. */
const wrappers = new Map(
  Object.entries({
    env: ["-u", "-C"],
    timeout: ["-s", "-k", "--signal", "--kill-after"],
    nice: ["-n"],
    nohup: [],
    time: [],
    sudo: ["-u", "-g"],
    command: [],
    exec: ["-a"],
    stdbuf: ["-i", "-o", "-e"],
    xargs: ["-n", "-I", "-P", "-L", "-d"],
    watch: ["-n"],
  }),
);

/** Variables that the host takes to be set to something harmless. */
const usualVariable = /^(PWD|OLDPWD|USER|LOGNAME|SHELL|PATH|HOSTNAME|UID|EUID|PPID|RANDOM|TMPDIR|[?$!#\d-])$/;

function unwrapped(words: string[]): string[] {
  const forms: string[] = [];
  for (let at = 0, valued = wrappers.get(words[0] ?? ""); valued && forms.length < 9; ) {
    const wrapper = words[at++];
    while (/^(-|\w+=)/.test(words[at] ?? "")) at += (valued as string[]).includes(words[at] ?? "") ? 2 : 1;
    if (wrapper === "timeout") at++;
    if (at < words.length) forms.push(words.slice(at).join(" "));
    valued = wrappers.get(words[at] ?? "");
  }
  return forms;
}

/** The value of a variable that the host knows to be set, but not to what. It accepts one only amid quoted text. */
const unknown = Symbol("unknown");

/** Where a node stands: it always runs in the line's own shell, it is in a `for` loop, or neither. */
type Position = "sure" | "loop" | "unsure";

function positionOf(child: SyntaxNode, parent: SyntaxNode, position: Position): Position {
  if (parent.type === "For") return position === "unsure" ? position : "loop";
  if (parent.type === "AndOr") return child === parent.commands[0] ? position : "unsure";
  return /^(Script|Statement|CompoundList)$/.test(parent.type) ? position : "unsure";
}

/** One command with no assignment or redirection, whose unknown parts are whole variables or such commands. */
function isPlainCommand({ commands: [statement, ...more] }: Script): boolean {
  const command = statement?.command;
  if (more.length || statement?.background || command?.type !== "Command" || command.prefix.length) return false;
  const isPlain = (part: WordPart, alone: boolean): boolean => {
    if (part.type === "DoubleQuoted") return part.parts.every((inner) => isPlain(inner, false));
    if (part.type === "CommandExpansion") return part.script !== undefined && isPlainCommand(part.script);
    return part.type !== "SimpleExpansion" || alone;
  };
  const literalName = command.name?.parts?.every(({ type }) => !type.endsWith("Expansion")) ?? Boolean(command.name);
  return (
    literalName &&
    command.suffix.every(
      (item) => item.type === "Word" && (item.parts ?? []).every((part) => isPlain(part, item.parts?.length === 1)),
    )
  );
}

export function ruleViewOf(line: string, home: string): RuleView {
  const commands: string[][] = [];
  const wrapped: string[] = [];
  // To the host, the keyword `time` is a wrapper of the pipeline's first command.
  const timed = new Set<SyntaxNode | undefined>();
  const variables = new Map<string, string | typeof unknown>([["HOME", home]]);
  let [unreadable, unresolved, declared] = [false, false, false];

  /** `place` says what may stand there: a word's one part, the only text in quotes, or some of it. */
  const partValue = (part: WordPart, place: "bare" | "quoted" | "amid"): string => {
    if (part.type === "DoubleQuoted") {
      const inner = part.parts.some(({ type }) => type === "Literal") ? "amid" : "quoted";
      return part.parts.map((child) => partValue(child, place === "amid" ? place : inner)).join("");
    }
    if (part.type === "CommandExpansion") {
      // A quoted here-document through `cat` is how agents pass a long message.
      unresolved ||= place !== "amid" && !/^\$\(cat <<-?\s*['"]/.test(part.text);
    } else if (part.type === "SimpleExpansion") {
      const name = part.text.slice(1);
      const value = variables.get(name) ?? (usualVariable.test(name) ? unknown : undefined);
      if (typeof value === "string" && (place !== "bare" || /^[^\s*?[]+$/.test(value))) return value;
      unresolved ||= value !== unknown || place !== "amid";
    }
    return "value" in part ? part.value : part.text;
  };
  const wordValue = ({ parts, value }: Word, place: "bare" | "amid" = "bare"): string =>
    parts?.map((part) => partValue(part, place)).join("") ?? value;

  const assign = ({ name, value, append }: Assignment, position: Position): void => {
    const text = value.type === "Word" ? wordValue(value, "amid") : "$";
    const before = append ? (variables.get(name) ?? "") : "";
    const isKnown = position === "sure" && before !== unknown && !/[$`]/.test(text);
    if (position === "unsure") variables.delete(name);
    else variables.set(name, isKnown ? before + text : unknown);
  };

  const readCommand = (command: Command, position: Position): void => {
    const { name, prefix, suffix } = command;
    const isAssignment = (item: SyntaxNode): item is Assignment => item.type === "Assignment";
    const assignments = prefix.filter(isAssignment);
    if (!name) {
      // A declaration can change what assigning does, so the host trusts no assignment after one.
      for (const assignment of assignments) assign(assignment, declared ? "unsure" : position);
      return;
    }
    if (/^(export|declare|readonly)$/.test(name.value)) {
      for (const assignment of suffix.filter(isAssignment)) assign(assignment, position);
      declared = true;
    }
    const words = [name, ...suffix.filter((item) => item.type === "Word")].map((word) => wordValue(word));
    if (timed.has(command)) words.unshift("time");
    const prefixed = assignments.length ? [[...assignments.map(({ text }) => text), ...words].join(" ")] : [];
    const afterXargs = words[0] === "xargs" ? [words.slice(1).join(" ")] : [];
    commands.push([words.join(" "), ...prefixed, ...afterXargs]);
    wrapped.push(...unwrapped(words));
  };

  const visit = (node: SyntaxNode, position: Position): void => {
    if (opaqueSyntax.has(node.type) || ("errors" in node && node.errors?.length)) unreadable = true;
    if (node.type === "HereDoc" && !/['"\\]/.test(node.delimiter?.text ?? "")) unreadable = true;
    if (node.type === "Redirect" && node.target) wordValue(node.target);
    if (node.type === "Pipeline" && node.prefixes.some(({ type }) => type === "Time")) timed.add(node.commands[0]);
    if (node.type === "Command") readCommand(node, position);
    if (node.type === "For") {
      for (const word of node.wordlist ?? []) if (word.parts?.[0]?.type !== "CommandExpansion") wordValue(word);
      variables.delete(node.name.value);
    }
    forEachChild(node, (child) => visit(child, positionOf(child, node, position)));
  };
  const script = parse(line);
  visit(script, "sure");
  const dynamic = unresolved && isPlainCommand(script);
  return { commands, wrapped, dynamic, opaque: unreadable || (unresolved && !dynamic) };
}
