import { basename } from "node:path";
import { answersOf, type Outcome } from "../../contract/outcome.ts";
import type { State } from "../../contract/state.ts";
import { branchOf } from "../../lib/git/repo.ts";
import { randomHex } from "../../lib/hash.ts";
import { closingQuestion } from "../../lib/text/question.ts";
import { plural } from "../../lib/text/text.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { stateOf } from "../../store/state.ts";
import { openTables } from "../../store/tables.ts";
import { type GateState, gateStateOf, receiptTables } from "../gates/table.ts";
import type { Message, Notice } from "./notice.ts";
import { notify } from "./queue.ts";

type Context<E extends "Notification" | "Stop" | "StopFailure" | "PostToolBatch"> = FeatureContext<E> & {
  outcome: Outcome;
};
type AnyContext = Context<"Notification" | "Stop" | "StopFailure" | "PostToolBatch">;

/** After this, the person has most likely answered, or the host has given up. */
const waitingMs = 3_600_000;

function projectLabel({ project }: AnyContext): string {
  const branch = project.repo && branchOf(project.repo);
  return basename(project.key) + (branch ? ` (${branch})` : "");
}

function queueNotice(context: AnyContext, notice: Omit<Notice, "key"> & { key?: string }): Promise<void> {
  const { session, root } = context;
  return notify(context, {
    key: randomHex(8),
    topic: `${notice.kind === "waiting" ? "waiting" : "ended"} ${session.host} ${session.id}`,
    ...notice,
    title: `${notice.title}: ${projectLabel(context)}`,
    data: { host: session.host, session: session.id, project: root },
  });
}

async function ended(context: AnyContext, message: Message): Promise<void> {
  const key = randomHex(8);
  await queueNotice(context, { key, ...message });
  await context.state.set("ended", key);
}

/** `asks`: the agent's reply ends with a question. The question itself is not sent, as no reply of a session is. */
function messageFor(gates: GateState | undefined, asks: boolean): Message {
  const facts = gates ? [...gates.concerns, `${plural(gates.files.length, "file")} changed.`] : [];
  const body = (...lines: string[]): string =>
    [...(asks ? ["The agent ended its turn with a question."] : []), ...lines, ...facts].join("\n");
  const status: string = gates?.status ?? "";
  if (status === "pending")
    return { kind: "waiting", title: "Waiting", body: body("The gates wait for background work.") };
  if (status === "needs review")
    return {
      kind: "not-verified",
      title: "Needs review",
      body: body("The gates pass, but only because the checks changed."),
    };
  if (gates && status !== "verified" && status !== "unchecked") {
    const failures = gates.failing.map(({ gate, summary }) => `${gate}: ${summary}`);
    return { kind: "not-verified", title: "Not verified", body: body("The turn ended not verified.", ...failures) };
  }
  const checked = gates ? [status === "verified" ? "Verified by the gates." : "No gate applies."] : [];
  if (asks) return { kind: "waiting", title: "Has a question", body: body(...checked) };
  return { kind: "done", title: "Done", body: body(...checked) || "The agent has finished its turn." };
}

export async function onStop(context: Context<"Stop">): Promise<void> {
  const { outcome, event, dirs, session } = context;
  const sentBack = outcome.verdict === "block" || answersOf(outcome, "tellModel").length > 0;
  if (sentBack && !answersOf(outcome, "endTurn").length) return;
  // Its report starts another turn. A shell may be a server that never ends, and a teammate is listed even when idle.
  if (event.background_tasks?.some(({ type, status }) => type === "subagent" && status === "running")) return;
  const gates = await gateStateOf(await openTables(dirs, receiptTables), session.id);
  await ended(context, messageFor(gates, closingQuestion(event.last_assistant_message ?? "") !== undefined));
}

export const onStopFailure = (context: Context<"StopFailure">): Promise<void> =>
  ended(context, { kind: "waiting", title: "Stopped", body: `An API error ended the turn: ${context.event.error}` });

/** No Stop follows a batch that ends the turn. */
export async function onBatch(context: Context<"PostToolBatch">): Promise<void> {
  const [ending] = [...answersOf(context.outcome, "block"), ...answersOf(context.outcome, "endTurn")];
  if (ending)
    await ended(context, { kind: "waiting", title: "Stopped", body: `The ${ending.hook} hook ended the turn.` });
}

/** The host puts these to the person as permission prompts, and its notification says that it needs permission. */
const questions: Record<string, Pick<Message, "title" | "body">> = {
  AskUserQuestion: { title: "Has a question", body: "The agent has asked you a question, and waits for the answer." },
  ExitPlanMode: { title: "Has a plan", body: "The agent has a plan, and waits for you to read it." },
};

/** Shared by the session's agents, since a notification names none. */
const promptState = ({ dirs, session }: FeatureContext<"PermissionRequest" | "Notification">): State =>
  stateOf(dirs, ["notify.prompt", session.host, session.id]);

export const notePrompt = (context: FeatureContext<"PermissionRequest">): Promise<void> =>
  promptState(context).set("tool", context.call.tool);

export async function onNotification(context: Context<"Notification">): Promise<void> {
  const { notification_type: type = "", message } = context.event;
  if (/auth_success|_complete|_response/.test(type)) return;
  // The host says "idle" a minute after each turn. A channel that was told of that turn's end has the key already.
  const key = (type === "idle_prompt" && (await context.state.get<string>("ended"))) || randomHex(8);
  const tool = type === "permission_prompt" && (await promptState(context).get<string>("tool"));
  const said = questions[tool || ""] ?? { title: "Waiting for you", body: message || "The agent is waiting for you." };
  await queueNotice(context, { key, kind: "waiting", ...said, expires: Date.now() + waitingMs });
}
