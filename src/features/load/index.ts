import type { EventName } from "../../contract/events.ts";
import { answersOf } from "../../contract/outcome.ts";
import { lazy } from "../../lib/memo.ts";
import { defineFeature, type Need } from "../../sdk/feature.ts";
import { append } from "../../store/journal.ts";
import { type Observed, type Seen, type Shape, shapesOf } from "./shape.ts";

const scoring = lazy(() => import("./score.ts"));

const scoredAt: EventName[] = ["UserPromptSubmit", "Stop", "Interrupt"];
const needs: Need[] = [...scoredAt, "PreToolUse" as const, "PostToolUseFailure" as const].map((event) => ({ event }));

function observe(seen: Seen<EventName>): Promise<void> | undefined {
  const { event, session, dirs } = seen;
  if (session.agent?.type === "") return;
  const name = event.hook_event_name;
  for (const { kind, size, hash = "" } of (shapesOf[name] as (seen: unknown) => Observed[])(seen)) {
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

/** Keeps the shapes of events, and scores them from 0 to 100. */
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
