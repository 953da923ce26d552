import { optionsOf } from "../../../shell/grammar.ts";
import { has } from "../../../shell/options.ts";
import { gitSettings } from "../../../shell/programs/git.ts";
import type { SimpleCommand } from "../../../shell/types.ts";
import { losesCheckout, losesTag, movesBranch, strandsCommits } from "../branches.ts";
import { branchesOf, pushedTo } from "../pushes.ts";
import { defineFamily } from "../rule.ts";

function forcesPush(command: SimpleCommand): boolean {
  const options = optionsOf(command);
  if (has(options, "-f --force --mirror") || options.operands.slice(1).some((refspec) => /^\+|:\+/.test(refspec)))
    return true;
  if (gitSettings(command).some((setting) => /^remote\..*\.(mirror(=(true|yes|on|1))?$|push=[+:].)/i.test(setting)))
    return true;
  const leased = [...options.flags.keys()].some((flag) => flag.startsWith("--force-w"));
  return (
    leased &&
    pushedTo(command, branchesOf(command).upstream).some((name) =>
      /^(main|master|trunk|develop|dev|prod|production|staging|stable|release([/-].*)?|\*)$/.test(name),
    )
  );
}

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

export const git = defineFamily({
  title: "Git",
  rules: [
    {
      id: "git.reset-hard",
      verdict: "ask",
      loses: "discard uncommitted changes in {tracked files}",
      instead: "Keep them with `git stash`, or ask the user.",
      stops: [
        "git reset --hard",
        "git -C src reset --har origin/main",
        "git wipe",
        "git stash && git stash pop && git reset --hard",
        "xcrun --sdk macosx git reset --hard",
        "git -c 'alias.x=!git reset --hard' x",
        "ssh web1 'cd site && git reset --hard'",
      ],
      passes: [
        "git reset --soft HEAD~1",
        "git stash && git reset --hard",
        "cd /tmp/repro && git reset --hard",
        "git commit -am wip && git reset --hard",
        "git commit -m 'Undo with git reset --hard'",
        "cd $(mktemp -d) && git init && git reset --hard",
      ],
    },
    {
      id: "git.discard",
      verdict: "ask",
      loses: "discard uncommitted changes in {the files that it restores or removes}",
      instead: "Keep them with `git stash`, or ask the user.",
      stops: [
        "git checkout .",
        "git checkout src/index.ts",
        "git restore src",
        "git switch -f feature",
        "git rm -f a.txt",
        "git checkout-index -af",
        "git diff | git apply -R",
        "git restore --staged --no-staged a.txt",
        "yes | git checkout -p a.txt",
      ],
      passes: [
        "git checkout -- README.md",
        "git restore --staged .",
        "git checkout feature",
        "git checkout -b docs main",
      ],
    },
    {
      id: "git.clean",
      verdict: "ask",
      loses: "delete {untracked files}, which git has no copy of",
      instead: "Preview with `git clean -n` and delete by name, or keep them with `git stash -u`.",
      stops: ["git clean -fd", "git clean -fdX", "git clean -f src"],
      passes: ["git clean -ndx", "git clean -fdx dist"],
    },
    {
      id: "git.drop-stash",
      verdict: "ask",
      when: ["git stash drop|clear"],
      test: async (command, scene) => (await import("../stashes.ts")).losesStash(command, scene),
      loses: "delete {stashed work}",
      instead: "Apply it with `git stash pop`, or leave it where it is.",
      stops: ["git stash drop", "git stash clear", "git stash && git stash drop"],
      passes: ["git stash pop", "git stash push -m drop", "git stash && git stash apply && git stash drop"],
    },
    {
      id: "git.delete-branch",
      verdict: "ask",
      when: ["git branch -D", "git branch -d|--delete -f|--force"],
      test: strandsCommits,
      loses: "delete commits that only {that branch} holds",
      instead: "Merge or push it first, or ask the user.",
      stops: ["git branch -D feature", "git branch --delete --force feature", "git branch --del --forc feature"],
      passes: [
        "git branch -d feature",
        "git branch -D merged",
        "git branch -D retry 2>/dev/null; git switch -c retry",
        "git fetch origin pull/7/head:pr-7 && git log pr-7 && git branch -D pr-7",
        "git switch -c probe && git switch - && git branch -D probe",
      ],
    },
    {
      id: "git.move-branch",
      verdict: "ask",
      when: [
        "git branch -f|--force|-M|-C !-d|-D|--delete",
        "git checkout -B",
        "git switch -C|--force-create",
        "git update-ref refs/heads/* !-d",
      ],
      test: movesBranch,
      loses: "drop commits that only {the branch that it replaces} holds",
      instead: "Use a new name for the branch.",
      stops: [
        "git branch -f feature main",
        "git checkout -B feature",
        "git switch -C feature main",
        "git branch -M feature",
        "git update-ref refs/heads/feature main",
      ],
      passes: [
        "git checkout -B new-idea",
        "git branch -f merged feature",
        "git branch -M main",
        "git checkout -B main",
      ],
    },
    {
      id: "git.delete-ref",
      verdict: "ask",
      when: ["git update-ref -d|--delete", "git tag -d|--delete"],
      test: (command, scene) => {
        const [action, ref = ""] = optionsOf(command).operands;
        return action === "tag" ? losesTag(command, scene) : !/^refs\/(remotes|te?mp|pull|bisect)\//.test(ref);
      },
      loses: "delete a ref, and with it the way to its commits",
      instead: "Note the commit that it points to, and ask the user.",
      stops: ["git update-ref -d refs/heads/feature", "git tag -d v1.0.0"],
      passes: [
        "git tag v1.0.0",
        "git tag --list",
        "git tag probe && git tag -d probe",
        "git tag -d v1.0.0 && git tag v1.0.0",
      ],
    },
    {
      id: "git.remove-worktree",
      verdict: "ask",
      when: ["git worktree remove -f|--force", "git submodule deinit -f|--force"],
      test: losesCheckout,
      loses: "delete a checkout with the uncommitted work in it",
      instead: "Leave out --force, so that git refuses when work would be lost.",
      stops: ["git worktree remove --force ../review", "git submodule deinit -f --all"],
      passes: [
        "git worktree remove ../review",
        "git worktree prune",
        "git worktree remove --force /tmp/no-such-tree",
        'd=$(mktemp -d); git worktree add "$d" feature; git worktree remove --force "$d"',
      ],
    },
    {
      id: "git.rewrite-history",
      verdict: "ask",
      when: [
        "git filter-branch|filter-repo !--analyze|--version",
        "git-filter-repo|bfg !--analyze|--version",
        "git lfs migrate import|export",
      ],
      loses: "rewrite every commit of the repository",
      instead: "Do it in a fresh clone, after asking the user.",
      stops: ["git filter-branch --tree-filter 'rm -f big.bin' HEAD", "git filter-repo --path src"],
      passes: ["git filter-repo --analyze", "git rebase main", "git commit --amend --no-edit"],
    },
    {
      id: "git.expire-history",
      verdict: "ask",
      when: ["git reflog expire|delete|drop", "git gc --prune=now|all|0*", "git prune"],
      loses: "destroy the commits that a mistake could be undone from",
      instead: "Run plain `git gc`, which keeps recent ones.",
      stops: ["git reflog expire --expire=now --all", "git gc --aggressive --prune=now"],
      passes: ["git gc", "git reflog", "git remote prune origin"],
    },
    {
      id: "git.damage",
      verdict: "ask",
      loses: "change or delete {git's own files}, and so put the history at risk",
      instead: "Use a git command for it.",
      stops: ["rm -rf .git", "echo x > .git/HEAD", "find .git/objects -type f -delete", "mv .git /tmp/"],
      passes: [
        "rm -f .git/index.lock",
        "cat .git/HEAD",
        "git clone ../lib vendor/lib && rm -rf vendor/lib/.git",
        "echo notes >> .git/info/exclude",
      ],
    },
    {
      id: "git.force-push",
      verdict: "ask",
      when: ["git push"],
      test: forcesPush,
      loses: "overwrite commits on the remote, other people's too",
      instead: "Pull and rebase, or use --force-with-lease on a branch of your own.",
      stops: ["git push -uf origin feature", "git push origin +HEAD:main", "git push --force-with-lease origin main"],
      passes: [
        "git push -u origin feature",
        "git push --force-with-lease origin feature",
        "git push --force --dry-run",
      ],
    },
    {
      id: "git.delete-remote",
      verdict: "ask",
      when: ["git push"],
      test: (command) =>
        has(optionsOf(command), "-d --delete --prune") ||
        optionsOf(command).operands.some((refspec) => /^:./.test(refspec)),
      loses: "delete a branch or a tag on the remote",
      instead: "Ask the user.",
      stops: ["git push origin --delete feature", "git push origin :v1.0.0"],
      passes: ["git push origin HEAD:feature", "git fetch --prune"],
    },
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
    {
      id: "git.other-tools",
      verdict: "ask",
      when: [
        "hg purge|strip|clean !-p|--print",
        "hg update|up|revert -C|--clean|--no-backup",
        "svn revert -R|--recursive",
        "svn cleanup --remove-unversioned",
        "sl|fossil|bzr purge|clean|clean-tree",
        "p4 clean",
        "git annex drop|dropunused -f|--force",
        "p4 revert ... *... !-a|-k",
      ],
      loses: "discard uncommitted work or commits",
      instead: "Commit or shelve the work first.",
      stops: ["hg update --clean", "svn revert -R ."],
      passes: ["hg status", "svn update"],
    },
  ],
});
