// Tells the person that a session waits, is done or is not verified. Once the host has its answer, `session.ts` makes
// a notice and `queue.ts` stores it, masked, for each channel that wants it. No hook waits for the network: the
// daemon sends what is due (`deliver.ts`), outside quiet hours, and tries again after a failure. Each channel is one
// file in `channels/`.

import { join } from "node:path";
import { type Answer, tellUser } from "../../contract/answers.ts";
import type { EventName } from "../../contract/events.ts";
import { statOf } from "../../lib/fs/files.ts";
import { lazy } from "../../lib/memo.ts";
import { visible } from "../../lib/text/text.ts";
import { defineFeature, type FeatureContext } from "../../sdk/feature.ts";

const local = lazy(() => import("./queue.ts"));
const session = lazy(() => import("./session.ts"));
const problems = lazy(() => import("./problems.ts"));

type Context = FeatureContext<EventName>;

/** A run tells of its own held calls and of its result. */
const isOn = ({ config, session }: Context): boolean => Boolean(config.notify?.length) && !session.run;

async function sayProblems(context: Context): Promise<Answer<"tellUser">[]> {
  if (!isOn(context)) return [];
  return (await (await problems()).checkChannels(context))
    .filter(({ status, message }) => status !== "ok" && context.firstTime(message))
    .map(({ message, fix }) => tellUser(`Tenterhook: ${visible(message)} ${fix}`));
}

export default defineFeature({
  name: "notify",
  needs: ({ config }) =>
    config.notify?.length
      ? [
          { event: "SessionStart" },
          { event: "UserPromptSubmit" },
          { event: "PermissionRequest" },
          { event: "Notification" },
          { event: "Stop" },
          { event: "StopFailure" },
        ]
      : [],
  on: {
    SessionStart: sayProblems,
    UserPromptSubmit: sayProblems,
    // Not a watcher: approvals can hold this event until long after the host's notification.
    PermissionRequest: async (context) => (isOn(context) ? (await session()).notePrompt(context) : undefined),
  },
  watch: {
    Notification: async (context) => isOn(context) && (await session()).onNotification(context),
    Stop: async (context) => isOn(context) && (await session()).onStop(context),
    StopFailure: async (context) => isOn(context) && (await session()).onStopFailure(context),
    PostToolBatch: async (context) => isOn(context) && (await session()).onBatch(context),
  },
  periodic: [
    {
      name: "outbox",
      everyMs: 1000,
      run: async (dirs) => statOf(join(dirs.state, "channels")) && (await (await local()).flush(dirs)) && "busy",
    },
  ],
  health: async (workspace) => (workspace.config.notify ? (await problems()).checkChannels(workspace) : []),
  stateFiles: [
    { path: "channels", holds: "The addresses of queued notices", keep: { own: "Until sent" }, erase: false },
  ],
});
