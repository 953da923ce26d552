// The decision log. Once the host has its answer, each event that got a verdict becomes one row, masked, with a trace
// of which hook said what. A call that passed leaves none. Other features add rows with `recordDecision`, and
// `tenterhook log`, the page and a hub read them with `listDecisions`.

import type { EventName } from "../../contract/events.ts";
import { answersOf, type Outcome, reasonOf } from "../../contract/outcome.ts";
import { eventNames } from "../../contract/table.ts";
import { messageOf } from "../../lib/errors.ts";
import { logError } from "../../lib/log.ts";
import { lazy } from "../../lib/memo.ts";
import { type Call, summarise } from "../../sdk/call.ts";
import { defineFeature, type FeatureContext } from "../../sdk/feature.ts";
import { recordOf } from "../approvals/api.ts";
import { tellLater } from "../messages/api.ts";

const table = lazy(() => import("./table.ts"));

async function record(context: FeatureContext<EventName> & { outcome: Outcome; call?: Call }): Promise<void> {
  const { outcome, call, event, session, project, dirs } = context;
  const { id: held, logged, pass } = (call && recordOf(call)) ?? {};
  const verdict = outcome.verdict ?? answersOf(outcome, "endTurn")[0]?.kind ?? (pass && "allow");
  if (!verdict || logged) return;
  const deciding = [
    ...answersOf(outcome, verdict),
    ...(pass && verdict === "allow" ? [{ hook: "guard", ...pass }] : []),
  ];
  const list = (names: (string | undefined)[]): string => [...new Set(names.filter(Boolean))].join(",");
  const { recordDecision } = await table();
  await recordDecision(dirs, {
    host: session.host,
    session: session.id,
    project: project.root,
    event: event.hook_event_name,
    hook: list(deciding.map(({ hook }) => hook)),
    rule: list(deciding.map(({ rule }) => rule)),
    verdict,
    // Only a call that was stopped or held may be stored.
    summary: call && (verdict === "allow" && !held ? call.tool : summarise(call)),
    held,
    reason:
      reasonOf({ ...outcome, answers: outcome.answers.filter((answer) => !("unlogged" in answer)) }) ||
      deciding.map(({ reason }) => reason).join("\n"),
    trace: JSON.stringify(
      outcome.trace.map(({ hook, ms, answers, failure }) => ({
        hook,
        ms: Number(ms.toFixed(2)),
        answers,
        failed: Boolean(failure),
      })),
    ),
  }).catch(async (error: unknown) => {
    logError(dirs, "decision log", error);
    if (!context.firstTime("not logged")) return;
    const what = `a decision (${verdict}, on ${event.hook_event_name}) was given but could not be logged: ${messageOf(error)}`;
    await tellLater(
      context,
      `${what}\n\`tenterhook log\` lacks it, and may lack later ones. Run \`tenterhook doctor\`.`,
    );
  });
}

export default defineFeature({
  name: "log",
  needs: () => [],
  watch: Object.fromEntries(eventNames.map((event) => [event, record])),
});
