import { argumentsOf, type Invocation } from "./facts.ts";
import { literalAt, tokenize } from "./tokens.ts";

const valuesTaken: Record<string, number> = {
  "--arg": 2,
  "--argjson": 2,
  "--rawfile": 2,
  "--slurpfile": 2,
  "--indent": 1,
};

/** A call of jq: its filter, and whether that is applied to the JSON on stdin. */
export function jqCall(invocation: Invocation): { filter: string; onStdin: boolean; consumes: boolean } | undefined {
  if (invocation.program !== "jq") return undefined;
  const args = argumentsOf(invocation);
  const flags: string[] = [];
  const operands: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const text = args[index] ?? "";
    (text.startsWith("-") ? flags : operands).push(text);
    if (text.startsWith("--")) index += valuesTaken[text] ?? 0;
  }
  const has = (pattern: RegExp): boolean => flags.some((flag) => pattern.test(flag));
  const consumes = operands.length < 2 && !has(/^-\w*n|^--(null-input|version)/);
  return {
    filter: operands[0] ?? ".",
    consumes,
    onStdin: consumes && !has(/^-\w*[Rsf]|^--(raw-input|slurp|from-file)/),
  };
}

/** The paths that a filter reads from its input. After a pipe or inside a call, a path starts somewhere else. */
export function pathsIn(filter: string): string[][] {
  const strings = /"(?:\\.|[^"\\])*"/g;
  const bare = filter.replace(strings, (text) => text.match(/\\\([^()]*\)/g)?.join(" ") ?? " ");
  const [head = ""] = bare.split(/\||\b(?:map|any|all|walk|reduce|foreach|def|\w+_by|with_entries)\b/);
  return [...head.matchAll(/(?<![\w\])?.$])((?:\.[A-Za-z_]\w*\??)+)/g)].map(([path]) =>
    path.replaceAll("?", "").slice(1).split("."),
  );
}

/** What a filter prints, with holes. */
export function outputOf(filter: string): unknown {
  const tokens = tokenize(filter, "python");
  return literalAt(tokens, [0, tokens.length]);
}
