import { type Answer, ask, deny, tellUser } from "../contract/answers.ts";
import type { EventName } from "../contract/events.ts";
import type { Outcome } from "../contract/outcome.ts";
import { canGive } from "../contract/table.ts";
import { messageOf } from "../lib/errors.ts";
import { logFailure } from "../lib/log.ts";
import { lazy } from "../lib/memo.ts";
import { formatDuration } from "../lib/text/duration.ts";
import type { Feature } from "../sdk/feature.ts";
import { type AnyContext, contextFor, type Delivery } from "./context.ts";
import { deadlineOf } from "./needs.ts";
import { firstTime } from "./once-per-session.ts";

export type Phase = "on" | "settle" | "watch";

export type Handler = (context: AnyContext) => unknown;

export const handlerOf = (feature: Feature, phase: Phase, event: EventName): Handler | undefined =>
  feature[phase]?.[event] as Handler | undefined;

/** Calls one handler, and rejects once its deadline has passed. */
export function callHandler(feature: Feature, handler: Handler, delivery: Delivery, outcome?: Outcome): unknown {
  const { policy, dirs } = delivery.workspace;
  const controller = lazy(() => new AbortController());
  const signal = lazy(() =>
    delivery.signal ? AbortSignal.any([controller().signal, delivery.signal]) : controller().signal,
  );
  const reply = handler(contextFor(feature.name, delivery, signal, outcome));
  if (!(reply instanceof Promise)) return reply;
  return new Promise((resolve, reject) => {
    let isSettled = false;
    let timer: NodeJS.Timeout | undefined;
    const settle = (): void => {
      isSettled = true;
      clearTimeout(timer);
    };
    reply.then(resolve, reject);
    reply.then(settle, settle);
    // Most handlers wait for nothing, and are done before the next tick.
    process.nextTick(() => {
      if (isSettled) return;
      const ms = Math.min(deadlineOf(feature, delivery.event.hook_event_name, policy, dirs), 2 ** 31 - 1);
      timer = setTimeout(() => {
        reject(new Error(`it gave no answer within ${formatDuration(ms)}`));
        controller().abort();
      }, ms);
    });
  });
}

/** A handler gives nothing, an answer, or a list with gaps. */
export const answersIn = (reply: unknown): Answer[] => (Array.isArray(reply) ? reply : [reply]).filter(Boolean);

/** The nearest thing to `ask` that an event has. */
export function askAnswers(event: EventName, reason: string, rule: string): Answer[] {
  if (canGive(event, "ask")) return [ask(reason, rule)];
  return event === "PreSkillShellCommand" ? [deny(reason, rule)] : [];
}

function failureAnswers(
  { name, onFailure }: Feature,
  cause: string,
  { event, session, workspace }: Delivery,
): Answer[] {
  const reason = `Tenterhook's ${name} could not judge this call: ${cause}`;
  const asks = onFailure === "ask" ? askAnswers(event.hook_event_name, reason, `${name}.failed`) : [];
  if (asks.length) return asks;
  const sayIt = canGive(event.hook_event_name, "tellUser") && firstTime(workspace.dirs, session.id, `failed ${cause}`);
  return sayIt ? [tellUser(`Tenterhook went on without its ${name} hook: ${cause}`)] : [];
}

/** Runs one feature's handler and adds what came of it to the outcome. Never rejects. */
export async function step(feature: Feature, handler: Handler, delivery: Delivery, outcome: Outcome): Promise<void> {
  const event = delivery.event.hook_event_name;
  const started = performance.now();
  let answers: Answer[];
  let failure: string | undefined;
  try {
    answers = answersIn(await callHandler(feature, handler, delivery, outcome));
    const impossible = answers.find(({ kind }) => !canGive(event, kind));
    if (impossible) throw new Error(`${event} cannot be answered with "${impossible.kind}"`);
  } catch (error) {
    logFailure(delivery.workspace.dirs, `${feature.name} on ${event}`)(error);
    failure = messageOf(error);
    answers = failureAnswers(feature, failure, delivery);
  }
  for (const answer of answers) outcome.answers.push({ hook: feature.name, ...answer });
  outcome.trace.push({
    hook: feature.name,
    ms: performance.now() - started,
    answers: answers.map(({ kind }) => kind),
    failure,
  });
}
