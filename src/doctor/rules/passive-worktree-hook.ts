import { languageOf } from "../code/launch.ts";
import { isTest } from "../code/shell-output.ts";
import { on } from "../examples.ts";
import type { Hook } from "../model.ts";
import { isAsync, mayAnswer } from "../questions.ts";
import { defineRule } from "../rule.ts";

/** Its code is all known, and none of it makes or removes a folder. */
const onlyWatches = (hook: Hook): boolean =>
  hook.kind === "command" &&
  !mayAnswer({ ...hook, sources: [] }) &&
  hook.sources.every(
    ({ text, language, invocations }) =>
      language !== "other" &&
      !/\bworktree["', ]+(add|remove)|\b(mkdir|mktemp|makedirs|mkdtemp|clone|checkout|rm|rmdir|rmtree|rmSync|mkdirSync|workspace|cp|rsync)\b/.test(
        text,
      ) &&
      invocations.every(
        ({ program, words }) =>
          isTest(program) ||
          languageOf(program) ||
          words[0]?.text.includes("/") ||
          /^(echo|printf|cat|jq|tee|date|true|exit|set|curl|logger|afplay|say|osascript|notify-send|dirname|)$/.test(
            program,
          ),
      ),
  );

export default defineRule({
  id: "passive-worktree-hook",
  severity: "error",
  summary: "A hook only watches a worktree event, which it replaces",
  faulty: on("WorktreeCreate", "cat >> worktrees.log"),
  fixed: on("WorktreeCreate", 'git worktree add -q "$CLAUDE_PROJECT_DIR-work" >&2 && echo "$CLAUDE_PROJECT_DIR-work"'),
  *file({ hooks }) {
    for (const event of ["WorktreeCreate", "WorktreeRemove"]) {
      const own = hooks.filter(({ name }) => name === event);
      // The same command on many other events is a logger, even where its script cannot be read.
      const everywhere = (hook: Hook): boolean =>
        hook.scripts.length > 0 &&
        hook.scripts.every(({ text }) => text === undefined) &&
        hooks.filter(({ handler, name }) => !name.startsWith("Worktree") && handler.command === hook.handler.command)
          .length > 2;
      const isPassive = (hook: Hook): boolean => onlyWatches(hook) || (event === "WorktreeCreate" && isAsync(hook));
      if (!own.length || own.length > 50 || !own.every((hook) => isPassive(hook) || everywhere(hook))) continue;
      const result =
        event === "WorktreeCreate"
          ? "creation of worktrees. This one names no folder, so `--worktree` and isolated subagents fail"
          : "removal of the worktrees that a hook made. This one removes nothing, so they stay";
      for (const hook of own)
        yield {
          at: hook.commandNode ?? hook.node,
          severity: isPassive(hook) ? undefined : "warning",
          message: `A ${event} hook replaces the host's own ${result}${isPassive(hook) ? "" : ", if it only logs as it seems to on other events"}.`,
          fix: "Remove the hook, or have it do that work itself.",
        };
    }
  },
});
