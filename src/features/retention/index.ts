// Once an hour the daemon deletes the rows and files that are past the limits in their declarations. The work is in
// `store/retention.ts`, which `tenterhook erase` uses too.

import { defineFeature, type Feature } from "../../sdk/feature.ts";
import type { Declared } from "../../store/retention.ts";

export default (declared: () => Promise<Declared>): Feature =>
  defineFeature({
    name: "retention",
    periodic: [
      {
        name: "retention",
        everyMs: 3_600_000,
        run: async (dirs) => (await import("../../store/retention.ts")).prune(dirs, await declared()),
      },
    ],
  });
