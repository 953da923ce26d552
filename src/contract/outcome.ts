import type { Answer, AnswerKind } from "./answers.ts";

/** Strictest first. */
const verdicts = ["deny", "block", "defer", "ask", "allow"] as const;
export type Verdict = (typeof verdicts)[number];

/** An answer, with the name of the hook that gave it. */
export type Given<K extends AnswerKind = AnswerKind> = Answer<K> & { hook: string };

export interface TraceStep {
  hook: string;
  ms: number;
  answers: AnswerKind[];
  /** Why the hook gave no answer of its own: it threw, or missed its deadline. */
  failure?: string;
}

/** What all hooks together made of one event. */
export interface Outcome {
  /** Absent when nobody decided anything. */
  verdict?: Verdict;
  /** Every answer, in the order of the hooks. */
  answers: Given[];
  trace: TraceStep[];
}

export const strictest = (answers: readonly Answer[]): Verdict | undefined =>
  verdicts.find((verdict) => answers.some(({ kind }) => kind === verdict));

export const answersOf = <K extends AnswerKind>({ answers }: Outcome, kind: K): Given<K>[] =>
  answers.filter((answer): answer is Given & Given<K> => answer.kind === kind);

const distinctLines = (texts: string[]): string => [...new Set(texts)].join("\n");

/** Every reason for the verdict. Under a deny that includes the asks, which a retry would meet next. */
export function reasonOf(outcome: Outcome): string {
  if (!outcome.verdict) return "";
  const kinds = outcome.verdict === "deny" ? (["deny", "ask"] as const) : [outcome.verdict];
  return distinctLines(kinds.flatMap((kind) => answersOf(outcome, kind).map(({ reason }) => reason)));
}

/** All that hooks said to one reader. */
export const textFor = (outcome: Outcome, kind: "tellModel" | "tellUser"): string =>
  distinctLines(answersOf(outcome, kind).map(({ text }) => text));
