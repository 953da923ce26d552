// Formats each file that the agent edits. After an edit, `detect.ts` finds the project's formatter and `apply.ts`
// runs it; Prettier stays loaded in a worker. Lint fixes wait for the stop, because they would remove an import
// before its first use. A failure is reported once, to the model or to the person.

import type { Config } from "../../config/types.ts";
import { lazy } from "../../lib/memo.ts";
import { defineFeature } from "../../sdk/feature.ts";
import { writeTools } from "../../sdk/tools.ts";

const work = lazy(() => import("./format.ts"));

const isOn = ({ format }: Config): boolean => Boolean(format?.auto || format?.commands?.length || format?.lint?.length);

export default defineFeature({
  name: "format",
  needs({ config }) {
    if (!isOn(config)) return [];
    const deadlineMs = (config.format?.timeout ?? 30_000) * (3 + (config.format?.lint?.length ?? 0));
    return [
      { event: "PostToolUse", tools: writeTools, deadlineMs },
      { event: "Stop", deadlineMs },
      { event: "SubagentStop", deadlineMs },
    ];
  },
  on: {
    PostToolUse: (context) =>
      isOn(context.config) && context.call.kind === "write" ? work().then(({ afterEdit }) => afterEdit(context)) : [],
    Stop: (context) => (isOn(context.config) ? work().then(({ atStop }) => atStop(context)) : []),
    async SubagentStop(context) {
      if (isOn(context.config)) await (await work()).atStop(context);
    },
  },
  health: async (workspace) => (await work()).health(workspace),
});
