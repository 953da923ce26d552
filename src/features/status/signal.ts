import type { EventName, HookEvent } from "../../contract/events.ts";
import { answersOf, type Outcome } from "../../contract/outcome.ts";
import { closingQuestion } from "../../lib/text/question.ts";
import type { Call } from "../../sdk/call.ts";
import type { Session } from "../../sdk/hook.ts";
import type { SessionState } from "./table.ts";

/** What an event means for a session's state. It holds nothing that anyone wrote. */
export type StateChange =
  | { is: "start" | "seen" | "prompt" | "call" | "answered" | "agentDone" | "quiet" }
  | { is: "wait" | "reminder" | "halt" | "end"; detail: string }
  | { is: "stop"; subagents: string[]; teammates: boolean; commands: number; asks?: boolean }
  | { is: "report"; state: SessionState; detail: string };

export type Signal = StateChange & {
  at: number;
  host: string;
  session: string;
  project: string;
  branch?: string;
  agent?: string;
  /** The id of the unattended run whose session this is. */
  run?: string;
  pid?: number;
  /** Tells the host's process from a later one with the same pid. */
  birth?: string;
  /** Where the host may show that a wait is over. */
  presence?: string;
};

export interface StatusEvent {
  event: HookEvent;
  outcome: Outcome;
  session: Session;
  call?: Call;
}

const questions: Record<string, string> = { AskUserQuestion: "an answer", ExitPlanMode: "approval of a plan" };

/** A host's own word, such as an error's kind. Anything longer could be someone's text. */
const safeName = (text: unknown): string =>
  typeof text === "string" && /^[\w.:-]{1,80}$/.test(text) ? text : "unknown";

const permission = (call?: Call): string => questions[call?.tool ?? ""] ?? `permission for ${safeName(call?.tool)}`;

/** The person is about to be asked about this call. */
export const asksPerson = ({ outcome, session, call }: Omit<StatusEvent, "event">): boolean =>
  outcome.verdict === "ask" ? session.canAsk : !outcome.verdict && Object.hasOwn(questions, call?.tool ?? "");

const endsTurn = (outcome: Outcome): boolean => answersOf(outcome, "endTurn").length > 0;

const keepsWorking = (outcome: Outcome): boolean =>
  !endsTurn(outcome) && (outcome.verdict === "block" || answersOf(outcome, "tellModel").length > 0);

const notifications: Record<string, StateChange> = {
  permission_prompt: { is: "reminder", detail: "permission" },
  elicitation_dialog: { is: "reminder", detail: "an answer" },
  idle_prompt: { is: "quiet" },
};

const byHook: StateChange = { is: "halt", detail: "stopped by a hook" };
const interrupted: StateChange = { is: "halt", detail: "interrupted" };

type StateChanges = { [E in EventName]?: (seen: StatusEvent & { event: HookEvent<E> }) => StateChange };

export const stateChanges: StateChanges = {
  // Compaction starts the context anew in the middle of a turn.
  SessionStart: ({ event }) => ({ is: event.source === "compact" ? "seen" : "start" }),
  UserPromptSubmit: ({ outcome }) => ({ is: outcome.verdict === "block" || endsTurn(outcome) ? "seen" : "prompt" }),
  PreToolUse(seen) {
    if (endsTurn(seen.outcome)) return byHook;
    return asksPerson(seen) ? { is: "wait", detail: permission(seen.call) } : { is: "call" };
  },
  PermissionRequest: ({ outcome, call }) =>
    outcome.verdict ? { is: "answered" } : { is: "wait", detail: permission(call) },
  PermissionDenied: () => ({ is: "answered" }),
  PostToolUse: ({ outcome }) => (endsTurn(outcome) ? byHook : { is: "answered" }),
  PostToolUseFailure: ({ event }) => (event.is_interrupt ? interrupted : { is: "answered" }),
  PostToolBatch: ({ outcome }) => (outcome.verdict === "block" || endsTurn(outcome) ? byHook : { is: "answered" }),
  Elicitation: ({ event, outcome }) =>
    answersOf(outcome, "respond").length || outcome.verdict
      ? { is: "seen" }
      : { is: "wait", detail: `an answer to ${safeName(event.mcp_server_name)}` },
  ElicitationResult: () => ({ is: "answered" }),
  Notification: ({ event }) => notifications[event.notification_type] ?? { is: "seen" },
  SubagentStart: () => ({ is: "call" }),
  SubagentStop: ({ outcome }) => ({ is: keepsWorking(outcome) ? "call" : "agentDone" }),
  TeammateIdle: ({ outcome }) => ({ is: keepsWorking(outcome) ? "call" : "agentDone" }),
  Stop({ event, outcome }) {
    if (keepsWorking(outcome)) return { is: "call" };
    const running = (type: string): string[] =>
      (event.background_tasks ?? []).flatMap((task) =>
        task.type === type && task.status === "running" ? task.id : [],
      );
    return {
      is: "stop",
      subagents: running("subagent"),
      teammates: running("teammate").length > 0,
      commands: running("shell").length,
      asks: closingQuestion(event.last_assistant_message ?? "") !== undefined,
    };
  },
  StopFailure: ({ event }) => ({ is: "halt", detail: `API error: ${safeName(event.error)}` }),
  Interrupt: () => interrupted,
  SessionEnd: () => ({ is: "end", detail: "ended" }),
};
