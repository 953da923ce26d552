import type { Env } from "../lib/dirs.ts";
import type { Result } from "./result.ts";

const defaultCap = 8;

export interface StopCount {
  /** The value of `stop_hook_active` for this agent's next stop. */
  isActive(agent: string | undefined): boolean;
  /** Counts a result, and overrides a refusal that is one too many. */
  note(agent: string | undefined, result: Result): void;
}

/** The host honours only so many refusals to stop in a row. A tool call starts the count again. */
export function countStops(env: Env): StopCount {
  const stated = Number.parseInt(env.CLAUDE_CODE_STOP_HOOK_BLOCK_CAP ?? "", 10);
  const cap = Number.isNaN(stated) ? defaultCap : stated;
  const refusals = new Map<string | undefined, number>();
  return {
    isActive: (agent) => refusals.has(agent),
    note(agent, result) {
      const name = result.event;
      if (name === "PreToolUse" && refusals.has(agent)) refusals.set(agent, 0);
      if (name === "UserPromptSubmit") refusals.delete(agent);
      if (name !== "Stop" && name !== "SubagentStop") return;
      const count = (refusals.get(agent) ?? 0) + 1;
      if (result.blocked && cap > 0 && count > cap) {
        const warning = `Hooks refused the stop ${count} times in a row, so the turn ends anyway`;
        Object.assign(result, { blocked: false, effects: [warning], toModel: [], toUser: [...result.toUser, warning] });
      }
      if (result.blocked) refusals.set(agent, count);
      else refusals.delete(agent);
    },
  };
}
