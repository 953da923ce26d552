import type { Effect, SimpleCommand } from "../../shell/types.ts";
import type { RuleId } from "./rules/index.ts";

/** A rule that a call breaks. */
export interface Hit {
  rule: RuleId;
  command: SimpleCommand;
  particulars?: string;
  /** What would be lost or shown. */
  paths?: string[];
  /** What a yes is remembered for, if that is not `paths` or else the whole command. */
  target?: string;
}

export const hit = (rule: RuleId, { command }: Effect, particulars?: string, paths?: string[]): Hit => ({
  rule,
  command,
  particulars,
  paths,
});
