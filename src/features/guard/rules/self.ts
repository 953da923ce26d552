import { defineFamily } from "../rule.ts";

export const self = defineFamily({
  title: "Tenterhook itself",
  rules: [
    {
      id: "self.command",
      verdict: "deny",
      when: [
        "tenterhook trust|pause|approve|deny|allow|uninstall|token|connect|ui|serve|run|reply|stop|erase|⟦*",
        "tenterhook check --accept",
      ],
      loses: "let the agent take a decision that is the user's",
      instead: "Tell the user what you need: they can run it in their own terminal.",
      stops: [
        "tenterhook pause 8h",
        "tenterhook check --accept",
        "npx -y tenterhook@latest trust --yes",
        "node node_modules/tenterhook/dist/cli.cjs approve 7",
        "env -i ~/.local/share/tenterhook/bin/tenterhook allow",
      ],
      passes: [
        "tenterhook check",
        "tenterhook explain 'tenterhook pause'",
        "tenterhook memory add 'Never run tenterhook trust'",
        "tenterhook pause --help",
        "tenterhook undo",
      ],
    },
    {
      id: "self.state",
      verdict: "deny",
      loses: "reach into {Tenterhook's state folder, or change its installed runtime}",
      instead: "Use `tenterhook log`, `undo` or `doctor`.",
      stops: [
        "ls ~/.local/state/tenterhook",
        "echo 0 > ~/.local/state/tenterhook/paused",
        "rm -rf ~/.local/share",
        "cd ~/.local/state && sqlite3 tenterhook/tenterhook.db .dump",
        "sed -i 1d ~/.local/share/tenterhook/relay.sh",
      ],
      passes: ["tail ~/.local/state/tenterhook/logs/tests.log"],
    },
    {
      id: "self.settings",
      verdict: "ask",
      loses: "change {a host's hook settings, or Tenterhook's config or hooks}",
      instead: "Show the user the change that you want.",
      stops: [
        "echo '{}' > .claude/settings.local.json",
        "sed -i /guard/d .tenterhook/config.yaml",
        "rm -rf ~/.codex",
        "cp x.ts .tenterhook/hooks/",
        "touch ~/.config/tenterhook/config.yaml",
        "echo > node_modules/tenterhook/dist/hook.sh",
        "sudo rm /etc/claude-code/managed-settings.d/tenterhook.json",
        "sudo rm -r /etc/codex",
      ],
      passes: [
        "cat .claude/settings.json",
        "rm -rf node_modules",
        "echo note > .tenterhook/memory/api.md",
        "mkdir -p .claude/commands",
      ],
    },
    {
      id: "self.install",
      verdict: "ask",
      when: [
        "tenterhook init",
        "tenterhook doctor --fix",
        "npm|pnpm|yarn|bun ... uninstall|remove|unlink ... tenterhook",
        "claude --bare",
        "claude --safe-mode",
        "claude plugin|plugins disable|uninstall|remove ... tenterhook*",
        "claude plugin|plugins disable --all|-a",
      ],
      loses: "change how hooks are installed, or start an agent without them",
      instead: "Ask the user.",
      stops: ["npm rm -g tenterhook", "tenterhook init --yes", "claude plugin disable tenterhook-mod@skills-dir"],
      passes: ["tenterhook init --dry-run", "tenterhook doctor"],
    },
  ],
});
