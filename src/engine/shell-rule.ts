import { forEachChild, parse, type SyntaxNode, type Word, type WordPart } from "unbash";

/** A command line as the host's rules see it. It knows less than the guard: no `sh -c`, no paths, no aliases. */
export interface RuleView {
  /** For each simple command, its text with and without each wrapper. */
  commands: string[][];
  /** An argument is known only at run time, so a rule can be told apart by its program alone. */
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
  const forms = [words.join(" ")];
  for (let at = 0, valued = wrappers.get(words[0] ?? ""); valued && forms.length < 10; ) {
    const wrapper = words[at++];
    while (/^(-|\w+=)/.test(words[at] ?? "")) at += (valued as string[]).includes(words[at] ?? "") ? 2 : 1;
    if (wrapper === "timeout") at++;
    if (at < words.length) forms.push(words.slice(at).join(" "));
    valued = wrappers.get(words[at] ?? "");
  }
  return forms;
}

export function ruleViewOf(line: string, home: string): RuleView {
  const view: RuleView = { commands: [], dynamic: false, opaque: false };
  const variables = new Map([["HOME", home]]);

  const partValue = (part: WordPart, alone: boolean): string => {
    if (part.type === "DoubleQuoted") return part.parts.map((inner) => partValue(inner, false)).join("");
    if (part.type === "CommandExpansion") {
      // A quoted here-document through `cat` is how agents pass a long message.
      if (!/^\$\(cat <<-?\s*['"]/.test(part.text)) view.dynamic = true;
    } else if (part.type === "SimpleExpansion") {
      const known = variables.get(part.text.slice(1));
      if (known !== undefined) return known;
      if (alone || usualVariable.test(part.text.slice(1))) view.dynamic = true;
      else view.opaque = true;
    }
    return "value" in part ? part.value : part.text;
  };
  const wordValue = ({ parts, value }: Word, mayBeUnknown: boolean): string =>
    parts?.map((part) => partValue(part, mayBeUnknown && parts.length === 1)).join("") ?? value;

  const visit = (node: SyntaxNode): void => {
    if (opaqueSyntax.has(node.type) || ("errors" in node && node.errors?.length)) view.opaque = true;
    if (node.type === "HereDoc" && !/['"\\]/.test(node.delimiter?.text ?? "")) view.opaque = true;
    if (node.type === "Redirect" && node.target) wordValue(node.target, false);
    if (node.type === "Command") {
      const assignments = node.prefix.flatMap((item) => (item.type === "Assignment" ? item.text : []));
      if (node.name) {
        const args = node.suffix.flatMap((item) => (item.type === "Word" ? wordValue(item, true) : []));
        const words = [wordValue(node.name, false), ...args];
        view.commands.push([
          ...unwrapped(words),
          ...(assignments.length ? [[...assignments, ...words].join(" ")] : []),
        ]);
      } else {
        for (const [, name = "", value = ""] of assignments.map((text) => text.match(/^(\w+)=([\w./-]+)$/) ?? []))
          variables.set(name, value);
      }
    }
    forEachChild(node, visit);
  };
  visit(parse(line));
  return view;
}
