import { realPath } from "../../lib/fs/real-path.ts";
import { lazy } from "../../lib/memo.ts";
import { resolvePath, within } from "../../lib/paths.ts";
import type { Call } from "../../sdk/call.ts";
import { defineFeature, type FeatureContext } from "../../sdk/feature.ts";
import type { ContextEntry } from "./config.ts";

const work = lazy(() => import("./give.ts"));

function placesOf(call: Call): string[] {
  if (call.kind !== "shell") return "paths" in call ? call.paths : [];
  const { commands, effects } = call.analysis;
  return [...commands.map(({ cwd }) => cwd), ...effects.flatMap((effect) => ("path" in effect ? effect.path : []))];
}

/** The entries for the folders that this call is the agent's first in. */
function entered({ config, call, cwd, root, session, firstTime }: FeatureContext<"PreToolUse">): ContextEntry[] {
  const entries = config.context?.filter(({ folder }) => folder) ?? [];
  if (!entries.length) return [];
  // The host may know the project by a path that goes through a symlink.
  const places = [cwd, ...placesOf(call)].flatMap((path) => [path, realPath(path)]);
  const isEntered = (folder: string): boolean =>
    places.some((place) => within(resolvePath(root, `./${folder}`), place));
  return entries.filter(
    (entry) => entry.folder?.some(isEntered) && firstTime(JSON.stringify([session.agent?.id, entry])),
  );
}

/** Gives the model the config's context: at the start of a session, or as it first works in a folder. */
export default defineFeature({
  name: "context",
  needs: ({ config }) =>
    (config.context ?? []).flatMap(({ folder, timeout = 10_000 }) =>
      (folder ? (["SessionStart", "PreToolUse"] as const) : (["SessionStart"] as const)).map((event) => ({
        event,
        deadlineMs: timeout + 5000,
      })),
    ),
  on: {
    SessionStart: (context) => context.config.context && work().then(({ atStart }) => atStart(context)),
  },
  settle: {
    PreToolUse(context) {
      const entries = entered(context);
      return entries.length ? work().then(({ inFolder }) => inFolder(entries, context)) : undefined;
    },
  },
});
