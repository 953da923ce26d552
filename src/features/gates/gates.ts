import type { Project } from "../../config/project.ts";
import type { Config } from "../../config/types.ts";
import type { Dirs, Env } from "../../lib/dirs.ts";
import type { Session } from "../../sdk/hook.ts";
import type { Gate } from "./config.ts";
import { defaultMaxRefusals } from "./limit.ts";

/** Where gates run. */
export interface Site {
  dirs: Dirs;
  env: Env;
  project: Project;
  signal?: AbortSignal;
}

/** A session, or one of its agents, at work in a worktree. */
export interface Actor extends Site {
  session: Session;
  config: Pick<Config, "gates" | "done">;
}

/** Set for a running check, so that an agent which the check itself starts meets no gates. */
export const insideGate = "TENTERHOOK_GATE";

export const timeoutOf = (gate: Gate): number => gate.timeout ?? 600_000;

export const maxRefusalsOf = (config: Actor["config"]): number => config.done?.maxRefusals ?? defaultMaxRefusals;

/** The gates in force. Two layers may use one name, and then the later one gets a number. */
export const gatesOf = ({ gates = [] }: Actor["config"]): Gate[] =>
  gates.map((gate, index) => {
    const earlier = gates.slice(0, index).filter(({ name }) => name === gate.name).length;
    return earlier ? { ...gate, name: `${gate.name} (${earlier + 1})` } : gate;
  });

/** The host's internal agents have no type, and match nothing. */
export const isFor = (types: readonly string[] | undefined, type: string | undefined): boolean =>
  Boolean(type && types?.some((wanted) => wanted === "*" || wanted.toLowerCase() === type.toLowerCase()));

/** A check of the outside world, or one too slow to wait for, holds up a task only if it says so. */
export const holdsTasks = (gate: Gate): boolean => gate.tasks ?? (gate.when !== "always" && gate.report !== "post");
