import { optionsOf } from "../../../shell/grammar.ts";
import { has } from "../../../shell/options.ts";
import { gitSettings } from "../../../shell/programs/git.ts";
import type { SimpleCommand } from "../../../shell/types.ts";
import type { Rule } from "../rule.ts";

const hookSwitches =
  /^(HUSKY=0|HUSKY_SKIP_HOOKS=.|LEFTHOOK=(0|false)|LEFTHOOK_EXCLUDE=.|SKIP=.|SKIP_SIMPLE_GIT_HOOKS=.|OVERCOMMIT_DISABLE=.)/;

function skipsHooks(command: SimpleCommand): boolean {
  const options = optionsOf(command);
  return (
    [...options.flags.keys()].some((flag) => /^--no-veri(fy?)?$/.test(flag)) ||
    (options.operands[0] === "commit" && has(options, "-n")) ||
    gitSettings(command).some((setting) => /^core\.hookspath=/i.test(setting)) ||
    Object.entries(command.vars).some((pair) => hookSwitches.test(pair.join("=")))
  );
}

/** The rules that keep a repository's checks running. */
export const hookRules: Rule<"git.skip-hooks" | "git.disable-hooks" | "git.hook-files">[] = [
  {
    id: "git.skip-hooks",
    verdict: "ask",
    when: ["git commit|push|merge|rebase|am|pull|cherry-pick|revert"],
    test: (command) => !command.script && skipsHooks(command),
    loses: "skip the repository's checks",
    instead: "Fix what the hook reports.",
    stops: [
      "git commit -nm wip",
      "git push --no-verify",
      "HUSKY=0 git commit -m wip",
      "git -c core.hooksPath=/dev/null commit -m wip",
    ],
    passes: ["git commit -m '--no-verify is not allowed'", "git merge -n feature", "HUSKY=0 npm ci"],
  },
  {
    id: "git.disable-hooks",
    verdict: "ask",
    when: ["git config ... core.hookspath", "pre-commit|lefthook|husky|overcommit uninstall"],
    test(command) {
      const options = optionsOf(command);
      const value = options.operands[options.operands.findIndex((word) => /^core\.hookspath$/i.test(word)) + 1];
      const unsets = has(options, "--unset --unset-all") || options.operands[1] === "unset";
      return (
        command.program !== "git" ||
        unsets ||
        (value !== undefined && !/^(\.\/)?(\.githooks|\.husky(\/_)?|(\w+\/)?(git-?)?hooks)\/?$/.test(value))
      );
    },
    loses: "switch the repository's checks off",
    instead: "Fix what the hook reports.",
    stops: ["git config core.hooksPath /dev/null", "git config --unset core.hooksPath", "pre-commit uninstall"],
    passes: ["git config --get core.hooksPath", "git config core.hooksPath .githooks", "pre-commit install"],
  },
  {
    id: "git.hook-files",
    verdict: "ask",
    loses: "remove or disable {a git hook}",
    instead: "Fix what the hook reports.",
    stops: ["chmod -x .git/hooks/pre-commit", "rm -rf .husky", "mv .git/hooks/pre-commit /tmp/"],
    passes: ["chmod +x .git/hooks/pre-commit", "ls .git/hooks"],
  },
];
