import type { HookEvent } from "../contract/events.ts";
import { answersOf, type Outcome, strictest } from "../contract/outcome.ts";
import { logError } from "../lib/log.ts";
import type { Feature } from "../sdk/feature.ts";
import { callsOf, type Delivery } from "./context.ts";
import { askAnswers, callHandler, type Handler, handlerOf, type Phase, step } from "./step.ts";
import { runWayBack } from "./way-back.ts";

const maxRewrites = 3;

async function runPhase(
  features: readonly Feature[],
  phase: Phase,
  delivery: Delivery,
  outcome: Outcome,
): Promise<void> {
  for (const feature of features) {
    const handler = handlerOf(feature, phase, delivery.event.hook_event_name);
    if (!handler) continue;
    await step(feature, handler, delivery, outcome);
    outcome.verdict = strictest(outcome.answers);
  }
}

/** Judges the call again for as long as hooks rewrite it. A deny or ask of any version counts; an allow only of the last. */
async function judge(features: readonly Feature[], first: Delivery, outcome: Outcome): Promise<Delivery> {
  let delivery = first;
  for (let round = 0; ; round++) {
    await runPhase(features, "on", delivery, outcome);
    const input = answersOf(outcome, "rewrite").at(-1)?.input;
    if (!input || JSON.stringify(input) === JSON.stringify(delivery.call?.input)) return delivery;
    outcome.answers = outcome.answers.filter(({ kind }) => kind !== "allow");
    if (round === maxRewrites) {
      const unsettled = askAnswers(
        "PreToolUse",
        "Hooks keep rewriting this call, so it could not be judged.",
        "runtime.rewrites",
      );
      outcome.answers = [
        ...outcome.answers.filter(({ kind }) => kind !== "rewrite"),
        ...unsettled.map((answer) => ({ ...answer, hook: "runtime" })),
      ];
      return first;
    }
    const event = { ...delivery.event, tool_input: input } as HookEvent;
    delivery = { ...delivery, event, ...callsOf({ ...delivery, event }) };
  }
}

export interface Decided {
  outcome: Outcome;
  /** Lets the watchers see the outcome. Call it once the host has its answer. Never rejects. */
  watch(): Promise<void>;
}

/** Event in, features in order, one outcome out. */
export async function decide(features: readonly Feature[], first: Delivery): Promise<Decided> {
  const outcome: Outcome = { answers: [], trace: [] };
  if (first.wayBackOnly) {
    await runWayBack(features, first, outcome);
    return { outcome, watch: async () => {} };
  }
  const delivery = await judge(features, first, outcome);
  outcome.verdict = strictest(outcome.answers);

  if (outcome.verdict !== "deny" && outcome.verdict !== "block") {
    const before = outcome.answers.length;
    await runPhase(features, "settle", delivery, outcome);
    if (strictest(outcome.answers.slice(before))) {
      outcome.answers = outcome.answers.filter(({ kind }, index) => index >= before || kind !== "ask");
      outcome.verdict = strictest(outcome.answers);
    }
  }
  await runWayBack(features, delivery, outcome);

  const watch = async (): Promise<void> => {
    const over = { ...delivery, signal: undefined };
    const event = over.event.hook_event_name;
    const run = async (feature: Feature, handler: Handler): Promise<void> => {
      try {
        await callHandler(feature, handler, over, outcome);
      } catch (error) {
        logError(over.workspace.dirs, `${feature.name} after ${event}`, error);
      }
    };
    await Promise.all(
      features.flatMap((feature) => {
        const handler = handlerOf(feature, "watch", event);
        return handler ? run(feature, handler) : [];
      }),
    );
  };
  return { outcome, watch };
}
