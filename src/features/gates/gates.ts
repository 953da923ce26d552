import type { Policy } from "../../config/policy.ts";
import type { State } from "../../contract/state.ts";
import type { GitOptions } from "../../lib/git/git.ts";
import type { Session } from "../../sdk/hook.ts";
import { stateOf } from "../../store/state.ts";
import type { Site, Who } from "../timeline/api.ts";
import type { Gate } from "./config.ts";
import { defaultMaxRefusals } from "./limit.ts";

export type { Site };

/** What is checked: a worktree, or a branch of its repository. A run by `tenterhook check` has no session. */
export interface Subject extends Site {
  session?: Session;
  branch?: { name: string; commit: string };
}

/** A session, or one of its agents, and what it has worked on. */
export interface Actor extends Subject {
  session: Session;
  policy: Pick<Policy, "inert" | "problems">;
}

export const whoOf = ({ session }: Actor): Who => ({
  host: session.host,
  session: session.id,
  agent: session.agent?.id,
});

export const mainAgent = (actor: Actor): Actor => ({ ...actor, session: { ...actor.session, agent: undefined } });

/** Values of the actor, whichever worktree it is in. */
export const stateFor = ({ dirs, session }: Pick<Actor, "dirs" | "session">): State =>
  stateOf(dirs, ["gates", session.host, session.id, session.agent?.id ?? ""]);

export const gitIn = ({ project, env, signal }: Site): GitOptions => ({ cwd: project.root, env, signal });

/** Whether a gate is also run in scratch copies. A check of the outside world would say the same in any. */
export const isRechecked = ({ run, recheck, when }: Gate): boolean =>
  Boolean(run) && recheck !== false && when !== "always";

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
