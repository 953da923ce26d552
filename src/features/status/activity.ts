import { plural } from "../../lib/text/text.ts";
import { askedQuestion } from "./attention.ts";
import type { Signal } from "./signal.ts";
import type { SessionState } from "./table.ts";

/** All that a session's signals add up to. */
export interface Activity extends Pick<Signal, "host" | "session" | "project" | "branch" | "pid" | "birth" | "run"> {
  /** The main agent is in a turn. */
  inTurn: boolean;
  /** The subagents and teammates at work. */
  agents: string[];
  /** What each agent waits for. */
  waits: { agent: string; detail: string; at?: number; presence?: string }[];
  /** Why the last turn ended, if not in the usual way. */
  note: string;
  /** Another tool reports this session's state, and sends no sign of life in between. */
  reported?: boolean;
  since: number;
  startedAt: number;
  seenAt: number;
  endedAt: number;
}

export const stateOf = ({ waits, inTurn, agents }: Activity): SessionState =>
  waits.length ? "waiting" : inTurn || agents.length ? "working" : "idle";

const mainAgent = "";
/** A notification does not say which agent waits, so any agent's next step ends that wait. */
const someAgent = "?";
const atRest = { inTurn: false, agents: [], waits: [], note: "" } satisfies Partial<Activity>;

function changesBy(signal: Signal, { agents, waits }: Activity): Partial<Activity> {
  const agent = signal.agent ?? mainAgent;
  const otherWaits = waits.filter((wait) => wait.agent !== agent && wait.agent !== someAgent);
  const otherAgents = agents.filter((id) => id !== agent);
  const atWork = agent === mainAgent ? { inTurn: true, note: "" } : { agents: [...otherAgents, agent] };
  const agentDone = { agents: otherAgents, waits: otherWaits };
  switch (signal.is) {
    case "seen":
      return {};
    case "start":
      return atRest;
    case "prompt":
    case "call":
      return { ...atWork, waits: otherWaits };
    case "wait":
      return {
        ...atWork,
        waits: [...otherWaits, { agent, detail: signal.detail, at: signal.at, presence: signal.presence }],
      };
    case "reminder":
      return waits.length ? {} : { waits: [{ agent: someAgent, detail: signal.detail }] };
    // The results of a call can arrive after the interrupt that ended its turn, so they start no turn.
    case "answered":
      return { waits: otherWaits };
    case "agentDone":
      return agentDone;
    case "quiet":
      return { inTurn: false, waits: otherWaits };
    case "stop": {
      if (agent !== mainAgent) return agentDone;
      // The host lists an idle teammate as running, so for teammates our own count stands.
      const running = [...new Set([...signal.subagents, ...(signal.teammates ? agents : [])])];
      return {
        inTurn: false,
        agents: running,
        waits: waits.filter((wait) => running.includes(wait.agent)),
        note: signal.commands
          ? `${plural(signal.commands, "command")} in the background`
          : signal.asks
            ? askedQuestion
            : "",
      };
    }
    case "halt":
      return agent === mainAgent ? { ...atRest, note: signal.detail } : agentDone;
    case "end":
      return { ...atRest, note: signal.detail, endedAt: signal.at };
    case "report":
      return {
        ...atRest,
        reported: true,
        inTurn: signal.state === "working",
        waits: signal.state === "waiting" ? [{ agent, detail: signal.detail }] : [],
        note: signal.detail,
      };
  }
}

/** Only these signals reopen an ended session. Any other arrived late. */
const revives = ["start", "prompt", "call", "wait", "report"];

export function advance(known: Activity | undefined, signal: Signal): Activity {
  const { at, host, session, project, pid } = signal;
  if (known?.endedAt && !revives.includes(signal.is)) return known;
  const before = known ?? {
    ...atRest,
    inTurn: signal.is === "answered",
    host,
    session,
    project,
    since: at,
    startedAt: at,
    seenAt: at,
    endedAt: 0,
  };
  // A subagent may work in a worktree of its own.
  const place = signal.agent && known ? {} : { project, branch: signal.branch ?? before.branch };
  // A resumed session has a new process.
  const samePid = pid === before.pid || (pid === undefined && signal.is !== "start" && !before.endedAt);
  const process = samePid ? { birth: signal.birth ?? before.birth } : { pid, birth: signal.birth };
  const after = {
    ...before,
    ...place,
    ...process,
    run: signal.run,
    reported: false,
    seenAt: at,
    endedAt: 0,
    ...changesBy(signal, before),
  };
  return stateOf(after) === stateOf(before) && after.endedAt === before.endedAt ? after : { ...after, since: at };
}
