import { type Answer, tellUser } from "../contract/answers.ts";
import { answersOf, type Outcome } from "../contract/outcome.ts";
import { canGive } from "../contract/table.ts";
import { type HostOutput, outputOf } from "../hosts/output.ts";
import { messageOf } from "../lib/errors.ts";
import { logError } from "../lib/log.ts";
import type { Feature } from "../sdk/feature.ts";
import type { Delivery } from "./context.ts";
import { firstTime } from "./once-per-session.ts";
import { answersIn, callHandler, type Handler, step } from "./step.ts";

/** Whatever event carries it, the way back has the deadlines and the answers of PostToolUse. */
const asCallEnd = (delivery: Delivery, output: HostOutput): Delivery =>
  delivery.output === output && delivery.event.hook_event_name === "PostToolUse"
    ? delivery
    : ({ ...delivery, output, event: { ...delivery.event, hook_event_name: "PostToolUse" } } as Delivery);

export const withheldBecause = (cause: string): string =>
  `Tenterhook withheld this output, because it could not check it for secrets: ${cause}`;

async function filter(
  features: readonly Feature[],
  delivery: Delivery,
  output: HostOutput,
  outcome: Outcome,
): Promise<void> {
  const { workspace, session, event } = delivery;
  for (const feature of features) {
    if (!feature.filter) continue;
    let answers: Answer[];
    try {
      answers = answersIn(await callHandler(feature, feature.filter as Handler, asCallEnd(delivery, output)));
    } catch (error) {
      logError(workspace.dirs, `${feature.name} on an output`, error);
      const cause = messageOf(error);
      output.withhold(withheldBecause(cause));
      const message = output.replaceable
        ? `Tenterhook withheld an output that it could not check for secrets: ${cause}`
        : `Tenterhook could not check an output for secrets, and this host showed it to the model: ${cause}`;
      answers = firstTime(workspace.dirs, session.id, message) ? [tellUser(message)] : [];
    }
    for (const answer of answers)
      if (canGive(event.hook_event_name, answer.kind)) outcome.answers.push({ hook: feature.name, ...answer });
  }
}

/** The field of each answer that the model reads. */
const readByModel: Partial<Record<Answer["kind"], "text" | "reason">> = {
  tellModel: "text",
  block: "reason",
  deny: "reason",
  ask: "reason",
};

/** Hooks quote what checks and commands printed, so their own words are filtered like any output. */
async function filterAnswers(features: readonly Feature[], delivery: Delivery, outcome: Outcome): Promise<void> {
  for (const [index, answer] of [...outcome.answers].entries()) {
    const field = readByModel[answer.kind];
    if (!field) continue;
    const output = outputOf((answer as unknown as Record<string, string>)[field], true);
    await filter(features, { ...delivery, call: undefined }, output, outcome);
    if (output.replacement !== undefined) outcome.answers[index] = { ...answer, [field]: output.replacement };
  }
}

/** Runs each feature's `after` on a call that has ended, and each `filter` on all that the model is about to get. */
export async function runWayBack(features: readonly Feature[], delivery: Delivery, outcome: Outcome): Promise<void> {
  const { ended, output, session } = delivery;
  const given = answersOf(outcome, "replaceOutput").at(-1);
  // Only Claude Code takes a replacement in the tool's own shape.
  if (given && session.host === "claude") output?.replace(given.output);
  for (const feature of features) {
    if (feature.after && ended && output)
      await step(feature, feature.after as Handler, asCallEnd(delivery, output), outcome);
  }
  if (!features.some((feature) => feature.filter)) return;
  await filterAnswers(features, delivery, outcome);
  if (output) await filter(features, delivery, output, outcome);
}
