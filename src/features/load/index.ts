// Scores from 0 to 100 how much a session asks of the person. Each event is reduced to its shape (`shape.ts`: a kind,
// a size and a salted hash, never text) and appended to a journal. At a prompt or a stop, `score.ts` reads the recent
// shapes, applies `formula.ts` and stores the score. If the config allows, a high score at a stop offers a reset.

import type { EventName } from "../../contract/events.ts";
import { answersOf } from "../../contract/outcome.ts";
import { lazy } from "../../lib/memo.ts";
import { defineFeature, type Need } from "../../sdk/feature.ts";
import { append } from "../../store/journal.ts";
import { type LoadEvent, type NewShape, type Shape, shapesOf } from "./shape.ts";

const scoring = lazy(() => import("./score.ts"));

const scoredAt: EventName[] = ["UserPromptSubmit", "Stop", "Interrupt"];
const needs: Need[] = [...scoredAt, "PreToolUse" as const, "PostToolUseFailure" as const].map((event) => ({ event }));

function observe(seen: LoadEvent<EventName>): Promise<void> | undefined {
  const { event, session, dirs } = seen;
  if (session.agent?.type === "") return;
  const name = event.hook_event_name;
  for (const { kind, size, hash = "" } of (shapesOf[name] as (seen: unknown) => NewShape[])(seen)) {
    const shape: Shape = {
      at: Date.now(),
      host: session.host,
      session: session.id,
      kind,
      size: Number(size) || 0,
      hash,
    };
    append(dirs, "load", shape);
  }
  if (scoredAt.includes(name)) return scoring().then(({ score }) => score(dirs, session));
}

export default defineFeature({
  name: "load",
  needs: () => needs,
  settle: {
    Stop({ config, dirs, session, outcome }) {
      // Context for the model sends it back to work, so this is no stop yet.
      if (!config.load?.offers || session.agent || answersOf(outcome, "tellModel").length) return;
      return scoring().then(({ offer }) => offer(dirs, session, config.load?.threshold));
    },
  },
  watch: Object.fromEntries(Object.keys(shapesOf).map((event) => [event, observe])),
  health: async (workspace) => (await import("./health.ts")).health(workspace),
});
