// Runs the hooks that users write in TypeScript: their own, and a trusted project's. `sets.ts` finds the files, and
// `library.ts` learns which events each one handles. `deliver.ts` sends an event to `pool.ts`, whose child processes
// (`hook-runner.entry.ts`) load and call the hooks under a deadline. So a hook that hangs or crashes does not take
// the daemon with it.

import { join } from "node:path";
import type { Policy } from "../../config/policy.ts";
import type { Pin } from "../../config/trust.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { statOf } from "../../lib/fs/files.ts";
import { lazy } from "../../lib/memo.ts";
import { resident } from "../../lib/resident.ts";
import { defineFeature } from "../../sdk/feature.ts";
import { hooksFeature } from "./feature.ts";

const runner = resident("user-hooks.module", (): { loaded?: typeof import("./custom.ts") } => ({}));
const load = lazy(async () => (runner().loaded = await import("./custom.ts")));

const pinsWithHooks = resident("user-hooks.pins", () => new WeakMap<Pin, boolean>());

function mayHaveHooks({ pin }: Policy, dirs: Dirs): boolean {
  if (pin && !pinsWithHooks().has(pin))
    pinsWithHooks().set(
      pin,
      Object.keys(pin.files).some((name) => name.startsWith("hooks/")),
    );
  return (pin && pinsWithHooks().get(pin)) || statOf(join(dirs.config, "hooks")) !== undefined;
}

export default defineFeature({
  ...hooksFeature(
    (context) =>
      mayHaveHooks(context.policy, context.dirs) ? load().then(({ answer }) => answer(context)) : undefined,
    (context) => runner().loaded?.watch(context),
  ),
  hostHookOnly: true,
  needs: (policy, dirs) => runner().loaded?.needs(policy, dirs) ?? [],
  async prepare(policy, dirs) {
    if (mayHaveHooks(policy, dirs)) await (await load()).prepare(policy, dirs);
  },
  health: async (workspace) => (mayHaveHooks(workspace.policy, workspace.dirs) ? (await load()).health(workspace) : []),
  // Starting a runner touches its set's folder, and a pruned set is written out again when it is needed.
  stateFiles: [
    { path: "hooks", holds: "Runnable copies of trusted hooks", keep: { days: 30, folders: true }, erase: false },
  ],
});
