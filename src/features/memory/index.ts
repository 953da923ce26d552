// Gives each session the notes that matter to it. Notes are Markdown files in the project's and the user's vault
// (`vault.ts`). A session starts with the most important ones (`slice.ts`) and a line on the last session's work.
// Later, `recall.ts` adds those that match a prompt (`by-prompt.ts`) or a file that a call touches (`by-path.ts`). An
// agent gets each passage once per context.

import { lazy } from "../../lib/memo.ts";
import type { Call } from "../../sdk/call.ts";
import { defineFeature, type Need, type Workspace } from "../../sdk/feature.ts";
import { hasVault } from "./places.ts";

const recall = lazy(() => import("./recall.ts"));
const upkeep = lazy(() => import("./upkeep.ts"));
const search = lazy(() => import("./search.ts"));

const injects = (workspace: Workspace): boolean => workspace.config.memory?.inject !== false && hasVault(workspace);

function touchedBy(call: Call): string[] {
  if (call.kind !== "shell") return "paths" in call ? call.paths : [];
  return call.analysis.effects.flatMap((effect) =>
    effect.kind === "read" || effect.kind === "write" || effect.kind === "delete" ? effect.path : [],
  );
}

// The first event after the daemon starts reads the whole vault.
const needs: Need[] = [
  { event: "SessionStart", deadlineMs: 15_000 },
  { event: "UserPromptSubmit", deadlineMs: 15_000 },
  { event: "PreToolUse" },
];

export default defineFeature({
  name: "memory",
  needs: () => needs,
  on: { SessionStart: async (context) => (await recall()).atStart(context) },
  // A note that went out with a refused prompt or call would count as given, and might never be read.
  settle: {
    UserPromptSubmit: (context) => (injects(context) ? recall().then(({ onPrompt }) => onPrompt(context)) : undefined),
    PreToolUse(context) {
      const { verdict = "allow" } = context.outcome;
      const paths = verdict === "allow" ? touchedBy(context.call) : [];
      return paths.length && injects(context) ? recall().then(({ onTouch }) => onTouch(context, paths)) : undefined;
    },
  },
  queries: {
    memorySearch: async (input, workspace) =>
      JSON.stringify(await (await search()).search(JSON.parse(input), workspace)),
  },
  periodic: [{ name: "vaults", everyMs: 60_000, run: async () => (await upkeep()).releaseIdle() }],
  health: async (workspace) => (await upkeep()).health(workspace),
  stateFiles: [{ path: "own-notes", holds: "Hashes of the notes that this user saved", keep: "forever", erase: false }],
});
