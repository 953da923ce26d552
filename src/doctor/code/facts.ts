import { parseOptions } from "../../shell/options.ts";
/** What reading a piece of code tells, in the same terms for shell, Python and JavaScript. `at` is an offset into it. */

export interface Span {
  at: number;
  end: number;
}

/** A word with its quotes removed, and holes for its expansions. */
export interface Word extends Span {
  text: string;
}

/** Where output goes: to one of the script's own streams, or elsewhere. */
export type Sink = "stdout" | "stderr" | "pipe" | "capture" | "file" | "unknown";

/** When a statement runs. */
export interface Flow {
  /** The conditions around it. It is empty at the top, and an inner branch starts with its outer one. */
  branch: string;
  /** It runs for whatever the code has not refused. */
  byDefault: boolean;
  /** The status that the code exits with afterwards, where that is certain. */
  exitAfter?: number;
}

export interface Invocation extends Flow {
  at: number;
  /** The name of the program, without its folder. */
  program: string;
  /** The program and its arguments, without `env`, `xargs` and their like. */
  words: Word[];
  wrappers: { name: string; written: string; flags: string[] }[];
  /** `event`: the script's own stdin. `copy`: the same text, passed on. */
  stdin: "event" | "copy" | "other";
  hereDocument?: Word;
  stdout: Sink;
  stderr: Sink;
  /** The files that its output is redirected to. */
  writes: Word[];
  /** The command before it in a pipeline, and where the output of the pipeline's last command goes. */
  upstream?: Invocation;
  pipelineEnd?: Sink;
  /** `passed`: its failure is the script's status. `tested`: it is a condition. `lost`: nothing looks at it. */
  status: "passed" | "tested" | "lost";
  background: boolean;
  /** Where an earlier `cd` went. */
  folder?: string;
}

export interface Print extends Flow {
  at: number;
  stream: "stdout" | "stderr";
  text: string;
  /** The JSON object that is printed, with holes. */
  answer?: Record<string, unknown>;
  /** It is wrapped in braces and is certainly not JSON. */
  malformed?: boolean;
}

export interface Exit extends Flow {
  at: number;
  /** Undefined when it is computed. */
  code?: number;
  /** It ends the handling of an error, such as a missing program. */
  onError: boolean;
}

/** A read of a variable that the code itself never sets. */
export interface Variable extends Span {
  name: string;
  /** What is used when it is unset. */
  /** Something other than empty text stands in when the variable is not set. */
  hasDefault: boolean;
}

/** A read of the hook's input. */
export interface Field {
  at: number;
  path: string[];
}

export interface Bashism {
  at: number;
  syntax: string;
  /** What dash does with it. */
  inDash: string;
  /** The command still does most of its work. */
  mild?: boolean;
}

export interface Facts {
  invocations: Invocation[];
  prints: Print[];
  exits: Exit[];
  variables: Variable[];
  fields: Field[];
  /** Expansions that the shell splits at spaces. */
  unquoted: (Word & { program: string })[];
  bashisms: Bashism[];
  syntaxErrors: { at: number; message: string }[];
  /** Where the code ends in `test && action`, so that a false test is its exit status. */
  endsInTest?: number;
  /** The string literals, and the modules that it imports, of Python and JavaScript. */
  strings: Word[];
  imports: Word[];
}

export const noFacts = (): Facts => ({
  invocations: [],
  prints: [],
  exits: [],
  variables: [],
  fields: [],
  unquoted: [],
  bashisms: [],
  syntaxErrors: [],
  strings: [],
  imports: [],
});

/** Code that refuses something, in any of the languages. */
export const refusal = /\bdeny\b|["']block\\?["']|\bexit\s*\(?\s*2\b/;

export const argumentsOf = ({ words }: Invocation): string[] => words.slice(1).map(({ text }) => text);

export const operandsOf = (invocation: Invocation): string[] => parseOptions(argumentsOf(invocation)).operands;
