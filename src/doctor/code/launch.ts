import type { Invocation, Word } from "./facts.ts";
import { hasHole } from "./holes.ts";

export type Language = "sh" | "bash" | "python" | "javascript" | "other";

/** Code that a command starts. */
export interface Launch {
  /** `file`: the word is a script's path. `code`: it is the code itself. */
  kind: "file" | "code";
  word: Word;
  /** Absent when a file is run by itself. */
  interpreter?: string;
  arguments: Word[];
}

const interpreters: [RegExp, Language][] = [
  [/^(sh|dash|\.)$/, "sh"],
  [/^(bash|source)$/, "bash"],
  [/^(python[\d.]*|py|uv)$/, "python"],
  [/^(node|bun|deno|tsx|ts-node)$/, "javascript"],
  [/^(zsh|fish|ruby|perl|php|pwsh|powershell|osascript|Rscript)$/, "other"],
];

export const languageOf = (interpreter: string): Language | undefined =>
  interpreters.find(([name]) => name.test(interpreter.replace(/\.exe$/, "")))?.[1];

const scriptName = /\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php|ps1|fish)$/;
const takesValue =
  /^(-[a-z]*o|-[rWX]|--(with|python|require|import|loader|env-file|project|config|extra|group)|-ExecutionPolicy)$/;
const runners =
  /^(npx|bunx|uvx|(npm|pnpm|yarn|bundle) (exec|dlx)|(uv|poetry|pipenv|pdm|pipx) run|python[\d.]* -m|pnpm|yarn)( |$)/;

/** The words from the tool that a package runner starts, or all of them. */
export function toolWords({ program, words }: Invocation): Word[] {
  const [runner] = `${program} ${words[1]?.text}`.match(runners) ?? [];
  if (!runner) return words;
  const rest = words.slice(runner.trim().split(" ").length);
  const start = rest.findIndex(
    ({ text }, index) => !text.startsWith("-") && !takesValue.test(rest[index - 1]?.text ?? ""),
  );
  return start < 0 ? words : rest.slice(start);
}

export function launchOf(invocation: Invocation): Launch | undefined {
  if (invocation.words.some(({ text }) => /^--(directory|cwd|dir|prefix)\b/.test(text))) return undefined;
  const [first, ...rest] = toolWords(invocation);
  if (!first) return undefined;
  const interpreter = first.text.replace(/.*\//, "");
  const language = languageOf(interpreter);
  if (!language) {
    const direct = first === invocation.words[0];
    const isFile = direct ? first.text.includes("/") : scriptName.test(first.text) && !first.text.startsWith("@");
    return isFile
      ? { kind: "file", word: first, interpreter: direct ? undefined : invocation.program, arguments: rest }
      : undefined;
  }
  const codeFlag =
    language === "javascript" ? /^(-[ep]|--eval|--print)$/ : language === "other" ? /^-(e|c|Command)$/ : /^-[a-z]*c$/;
  for (const [index, word] of rest.entries()) {
    const next = rest[index + 1];
    if (codeFlag.test(word.text))
      return next && { kind: "code", word: next, interpreter, arguments: rest.slice(index + 2) };
    if (/^(-|run$)/.test(word.text) || takesValue.test(rest[index - 1]?.text ?? "")) continue;
    if (rest[index - 1]?.text === "-") break;
    const isPath = word.text.includes("/") || scriptName.test(word.text) || hasHole(word.text);
    return isPath && !word.text.includes("://")
      ? { kind: "file", word, interpreter, arguments: rest.slice(index + 1) }
      : undefined;
  }
  return invocation.hereDocument && { kind: "code", word: invocation.hereDocument, interpreter, arguments: [] };
}
