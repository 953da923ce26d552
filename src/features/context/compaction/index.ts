import { lazy } from "../../../lib/memo.ts";
import { defineFeature } from "../../../sdk/feature.ts";

const work = lazy(() => import("./compaction.ts"));

export default defineFeature({
  name: "compaction",
  needs: ({ config: { compaction } }) =>
    compaction?.keepTranscript || compaction?.refuseWhile?.length ? [{ event: "PreCompact", deadlineMs: 25_000 }] : [],
  on: {
    PreCompact: (context) => context.config.compaction?.refuseWhile && work().then(({ refusals }) => refusals(context)),
  },
  settle: {
    async PreCompact(context) {
      if (context.config.compaction?.keepTranscript) await (await work()).keepTranscript(context);
    },
  },
  stateFiles: [
    {
      path: "transcripts",
      holds: "Transcripts from before a compaction, if configured",
      keep: { own: "The newest 20, up to 2 GiB" },
      erase: false,
    },
  ],
});
