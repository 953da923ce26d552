import { join } from "node:path";
import { defineFeature } from "../../sdk/feature.ts";
import { statOf } from "../../system/files.ts";
import { lazy } from "../../system/memo.ts";

const local = lazy(() => import("../../notify/local.ts"));

export default defineFeature({
  name: "notify",
  needs: () => [],
  chores: [
    {
      name: "outbox",
      everyMs: 1000,
      run: async (dirs) => statOf(join(dirs.state, "channels")) && (await (await local()).flush(dirs)) && "busy",
    },
  ],
});
