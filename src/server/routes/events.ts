import { z } from "zod";
import { skewOf } from "../clock.ts";
import { event, ingest, onHubsClock } from "../ingest.ts";
import { route, time } from "../route.ts";

export const eventsRoute = route({
  method: "post",
  path: "/api/events",
  summary: "Report a batch. The answer comes once it is stored, and a repeat adds nothing",
  roles: ["machine"],
  // One event that cannot be read must not hold up its machine's outbox for ever.
  input: z.object({
    events: z.array(z.union([event, z.unknown().transform(() => null)])).max(1000),
    now: time.optional().describe("The machine's clock. If that is wrong, the batch's times are corrected"),
  }),
  output: z.object({ stored: z.int(), refused: z.array(z.int()).describe("The places of unreadable events") }),
  async handle({ hub, caller, input: { events, now } }) {
    const skewMs = skewOf(now);
    const readable = events.flatMap((given) => (given && skewMs ? onHubsClock(given, skewMs) : (given ?? [])));
    const refused = events.flatMap((given, index) => (given ? [] : index));
    await ingest(hub, { machine: caller.name, events: readable });
    hub.changes.announce("events");
    for (const { kind, data } of readable) if (kind === "approval") hub.changes.announce(`held ${data.id}`);
    hub.metrics.events.inc(readable.length);
    hub.metrics.refusedEvents.inc(refused.length);
    if (refused.length) hub.complain(`Events from ${caller.name}`, "some are not as the API describes");
    return { stored: readable.length, refused };
  },
});
