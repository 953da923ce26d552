/** The merged config. Each feature adds its own keys to this interface, beside its schema. */
// biome-ignore lint/suspicious/noEmptyInterface: features fill it by declaration merging
export interface Config {}

export interface ConfigProblem {
  file: string;
  line: number;
  column: number;
  message: string;
}

/** One config file, checked. */
export interface Layer {
  all: Config;
  /** What applies of it before `trust`. */
  tightening: Config;
  /** For each of its keys that is a safeguard: the part that loosens nothing, and `Section.heldBy`. */
  safeguards?: Record<string, { strict?: unknown; heldBy: string[] }>;
}

export type Scope = "user" | "project";

export type Parsed = { layer: Layer; problems?: undefined } | { layer?: undefined; problems: ConfigProblem[] };

export type Parse = (text: string, file: string, scope: Scope) => Promise<Parsed>;

export const describeProblem = ({ file, line, column, message }: ConfigProblem): string =>
  `${file}:${line}:${column}  ${message}`;
