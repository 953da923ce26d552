import type { Workspace } from "../../sdk/feature.ts";
import type { Analysis, SimpleCommand } from "../../shell/types.ts";

export interface Rule<Id extends string = string> {
  id: Id;
  verdict: "ask" | "deny";
  /** What follows "would". A part in braces gives way to the particulars, such as the files' names. */
  loses: string;
  /** The safer way, as a sentence. */
  instead: string;
  /** Patterns of commands, as in `shell/match.ts`. A rule with none is raised from a call's effects. */
  when?: string[];
  /** It is tried only on a command that the other rules' tests have left undefined. */
  fallback?: boolean;
  /** For a command that fits: whether it really is a loss. Text gives the particulars. */
  test?(command: SimpleCommand, scene: Scene): Particulars | Promise<Particulars>;
  /** Lines that this rule stops, and lines that no rule stops, in the project of `test/support/busy.ts`. */
  stops: string[];
  passes: string[];
}

export type Particulars = string | boolean | undefined | { particulars?: string; target: string };

/** What a rule's test may go by, beside its command. */
export interface Scene extends Workspace {
  /** The whole line. */
  analysis: Analysis;
  /** The session that makes the call. `explain` has none. */
  who?: { host: string; session: string };
  /** Files that must be saved before the call. A test that lets it pass for that reason adds them. */
  atStake: string[];
}

export interface Family<Id extends string> {
  title: string;
  rules: Rule<Id>[];
}

/** Keeps the ids in the type, so that code which raises a rule by a wrong id does not compile. */
export const defineFamily = <Id extends string>(family: Family<Id>): Family<Id> => family;
