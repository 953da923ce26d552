import { join, relative } from "node:path";
import { strayNames } from "../../hosts/claude/facts.ts";
import { statOf } from "../../lib/fs/files.ts";
import { beforeBash, guard } from "../examples.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "misplaced-file",
  severity: "error",
  summary: "Hooks are in a file that the host never reads",
  faulty: { ...beforeBash(guard), path: ".claude/hooks.json" },
  fixed: beforeBash(guard),
  *file({ file, hooks, root = "" }) {
    if (!hooks.length || !strayNames.some((name) => file === join(root, ".claude", name))) return;
    if (statOf(join(root, ".claude/.claude-plugin")) || statOf(join(root, ".claude-plugin"))) return;
    yield {
      message: `Claude Code does not read ${relative(root, file)}, so none of its hooks run.`,
      fix: 'Move them under "hooks" in .claude/settings.json.',
    };
  },
});
