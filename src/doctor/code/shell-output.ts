import { isRecord } from "../../lib/text/text.ts";
import { has, parseOptions } from "../../shell/options.ts";
import { argumentsOf, type Invocation, operandsOf } from "./facts.ts";
import { hole } from "./holes.ts";
import { jqCall, outputOf } from "./jq.ts";

/** The text or the object that a command prints, where its words say so. */
export function outputOfCommand(invocation: Invocation): unknown {
  const args = argumentsOf(invocation);
  if (invocation.program === "echo") return args.slice(/^-[neE]+$/.test(args[0] ?? "") ? 1 : 0).join(" ");
  if (invocation.program === "cat" && !operandsOf(invocation).length) return invocation.hereDocument?.text;
  if (invocation.program === "printf" && args[0] !== "-v") {
    const [format = "", ...values] = args[0] === "--" ? args.slice(1) : args;
    return format.replace(/\\(?:[0-7]{1,3}|.)|%[-\d.]*[a-z]/g, (mark) => {
      if (mark.startsWith("%")) return values.shift() ?? hole();
      return { "\\n": "\n", "\\\\": "\\", '\\"': '"' }[mark] ?? " ";
    });
  }
  const jq = jqCall(invocation);
  const value = jq && outputOf(jq.filter);
  return isRecord(value) ? value : undefined;
}

const grepPatterns = "-e -f --regexp --file";
const grepValued = `${grepPatterns} -A -B -C -d -D -m --after-context --before-context --context --max-count --label`;

function grepReadsStdin(args: readonly string[]): boolean {
  const options = parseOptions(args, grepValued);
  const hasPattern = has(options, grepPatterns) || options.operands.length > 0;
  const files = options.operands.slice(has(options, grepPatterns) ? 0 : 1);
  if (files.length) return files.some((file) => file === "-" || file === "/dev/stdin");
  return hasPattern && !has(options, "-r -R --recursive --dereference-recursive");
}

/** Whether a command reads its stdin to the end. */
export function consumesStdin(invocation: Invocation): boolean {
  const args = argumentsOf(invocation);
  if (invocation.program === "cat") return args.every((text) => text === "-" || text === "/dev/stdin");
  if (invocation.program === "grep") return grepReadsStdin(args);
  return jqCall(invocation)?.consumes ?? false;
}

export const isTest = (program: string): boolean =>
  /^(\[\[?|test|e?grep|rg|command|which|type|hash|pgrep)$/.test(program);
