// This machine as a hub's client. A trigger queues the key of each row that a synced table gains (`table.ts`), and the
// daemon sends the queue in batches (`sync.ts`), so no hook waits for the network. A row leaves the queue once the hub
// has stored it. Which tables are synced is in their own declarations, which this feature is handed.

import type { EventName } from "../../contract/events.ts";
import type { Outcome } from "../../contract/outcome.ts";
import { eventNames } from "../../contract/table.ts";
import { lazy } from "../../lib/memo.ts";
import { resident } from "../../lib/resident.ts";
import { startDetached } from "../../lib/self.ts";
import { defineFeature, type Feature, type FeatureContext } from "../../sdk/feature.ts";
import type { Registry } from "../../store/tables.ts";
import { connectionInEnv, savedConnection } from "./connection.ts";

const sync = lazy(() => import("./sync.ts"));
const hubInEnv = resident("hub.in-env", () => ({ seen: false }));

export default function hub(registry: () => Promise<Registry>): Feature {
  /** A machine that ran `connect` needs nothing here. A session with a hub in its environment needs a route. */
  async function routeSession(context: FeatureContext<EventName> & { outcome: Outcome }): Promise<void> {
    const { env, dirs, session, event, outcome } = context;
    const connection = connectionInEnv(env);
    if (!connection) return;
    if (!context.resident && event.hook_event_name === "PreToolUse" && !outcome.verdict) return;
    hubInEnv().seen = true;
    await (await sync()).reportSession(dirs, await registry(), session.id, connection);
    // This may be the session's last event, and the host waits for this process.
    if (!context.resident) startDetached("report.cjs", [], { env });
  }

  return defineFeature({
    name: "hub",
    needs: () => [],
    watch: Object.fromEntries(eventNames.map((event) => [event, routeSession])),
    periodic: [
      {
        name: "report to the hub",
        everyMs: 500,
        run: async (dirs) =>
          (hubInEnv().seen || savedConnection(dirs)) && (await sync()).reportAll(dirs, await registry()),
      },
    ],
    health: async ({ dirs, env }) => (await import("./check.ts")).checkHub(dirs, env, await registry()),
    stateFiles: [
      {
        path: "hub.json",
        holds: "The hub's address and tokens",
        keep: { own: "Until `connect --leave`" },
        erase: false,
      },
    ],
  });
}
