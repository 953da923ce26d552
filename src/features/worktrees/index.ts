// Creates and removes the host's worktrees, with the config's `setup` and `cleanup` commands. Creation adds the
// worktree, copies what `.worktreeinclude` names and runs `setup`. Removal runs `cleanup` and saves uncommitted work
// for `undo` first. The host shows no message on these events, so a failure is told at the next prompt.

import { join } from "node:path";
import { statOf } from "../../lib/fs/files.ts";
import { lazy } from "../../lib/memo.ts";
import { defineFeature, type Workspace } from "../../sdk/feature.ts";

const work = lazy(() => import("./worktrees.ts"));

/** Where the host puts them. */
const homeOf = ({ project }: Workspace): string => join(project.key, ".claude/worktrees");

/**
 * A hook on these events takes the place of the host's own work. A registration serves every project, so the work is
 * also done where the config says nothing of worktrees.
 */
export default defineFeature({
  name: "worktrees",
  deadlineMs: 120_000,
  needs({ config: { worktrees } }) {
    if (!worktrees?.setup?.length && !worktrees?.cleanup?.length && !worktrees?.base) return [];
    const deadlineMs = (worktrees.timeout ?? 600_000) + 120_000;
    return [
      { event: "WorktreeCreate", deadlineMs },
      { event: "WorktreeRemove", deadlineMs },
      { event: "SessionEnd", deadlineMs },
    ];
  },
  on: {
    WorktreeCreate: async (context) => (await work()).create(homeOf(context), context),
    WorktreeRemove: async (context) => (await work()).remove(context.event.worktree_path, context),
    async SessionEnd(context) {
      if (statOf(homeOf(context))) await (await work()).removeUnused(homeOf(context), context);
    },
  },
});
