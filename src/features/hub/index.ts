import type { EventName } from "../../contract/events.ts";
import type { Outcome } from "../../contract/outcome.ts";
import { eventNames } from "../../contract/table.ts";
import { lazy } from "../../lib/memo.ts";
import { resident } from "../../lib/resident.ts";
import { startDetached } from "../../lib/self.ts";
import { defineFeature, type FeatureContext } from "../../sdk/feature.ts";
import { connectionInEnv, savedConnection } from "./connection.ts";

const reporting = lazy(() => import("./sync.ts"));

const hubInEnv = resident("hub.in-environment", () => ({ seen: false }));

/** A machine that ran `connect` needs nothing here. One that has the hub in its environment must tell the daemon. */
async function learnHub(context: FeatureContext<EventName> & { outcome: Outcome }): Promise<void> {
  const { env, dirs, session, resident, event, outcome } = context;
  const hub = connectionInEnv(env);
  if (!hub) return;
  if (!resident && event.hook_event_name === "PreToolUse" && !outcome.verdict) return;
  hubInEnv().seen = true;
  await (await reporting()).reportSession(dirs, session.id, hub);
  // This may be the session's last event, and the host waits for this process.
  if (!resident) startDetached("report.js", [], { env });
}

/** Reports this machine's sessions, decisions and results to its hub, after the host has had its answer. */
export default defineFeature({
  name: "hub",
  needs: () => [],
  watch: Object.fromEntries(eventNames.map((event) => [event, learnHub])),
  periodic: [
    {
      name: "report to the hub",
      everyMs: 500,
      run: async (dirs) => (hubInEnv().seen || savedConnection(dirs)) && (await reporting()).reportAll(dirs),
    },
  ],
  health: async ({ dirs, env }) => (await import("./check.ts")).checkHub(dirs, env),
});
