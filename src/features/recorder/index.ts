// Records one project's events, for `tenterhook replay`. `tenterhook record` turns it on (`switch.ts`). Once the host
// has its answer, `write.ts` masks each event and appends it to the recording with its outcome. `recording.ts` reads
// that file back.

import type { EventName } from "../../contract/events.ts";
import { eventNames, events } from "../../contract/table.ts";
import { lazy } from "../../lib/memo.ts";
import { defineFeature, type Need } from "../../sdk/feature.ts";
import { activeRecording } from "./switch.ts";
import type { Watched } from "./write.ts";

const load = lazy(() => import("./write.ts"));

/** A hook on these is noticed: `/compact` lists it, and the others wait for it. */
const disturbed: EventName[] = ["PreCompact", "PostCompact", "PreModelSwitch", "MessageDisplay"];

const harmless: Need[] = eventNames
  .filter((event) => !events[event].replacesHost && !disturbed.includes(event))
  .map((event) => ({ event }));

function record(context: Watched): Promise<void> | undefined {
  const recording = activeRecording(context.dirs);
  return recording?.project === context.project.key
    ? load().then(({ append }) => append(recording, context))
    : undefined;
}

export default defineFeature({
  name: "recorder",
  hostHookOnly: true,
  needs: (_, dirs) => (activeRecording(dirs) ? harmless : []),
  watch: Object.fromEntries(eventNames.map((event) => [event, record])),
  stateFiles: [
    { path: "recording.json", holds: "Whether events are being recorded", keep: "forever", erase: false },
    { path: "recordings", holds: "What `record` saved", keep: "forever", erase: false },
  ],
});
