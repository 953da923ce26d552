import { commonEvents, defineFacts, onLinux, sameName } from "../facts-type.ts";

const settings = ["hooks.json", "config.toml"] as const;

export default defineFacts({
  name: "codex",
  title: "Codex CLI",
  program: "codex",
  headless: { program: "codex", subcommand: "exec" },
  reviewFlags: ["exec", "--sandbox", "read-only", "--skip-git-repo-check", "--ephemeral", "-"],
  userFolder: { name: ".codex", variable: "CODEX_HOME" },
  projectFolder: ".codex",
  hookFile: "hooks.json",
  managedHookFile: onLinux("/etc/codex/hooks.json"),
  managedLimit: "A user can switch all hooks off, unless /etc/codex/requirements.toml sets `features.hooks = true`.",
  protectedSettings: { user: settings, project: settings, anywhere: ["etc/codex"] },
  credentials: [".codex/auth.json", ".codex/oauth.json"],
  agentVariables: ["CODEX_THREAD_ID"],
  projectVariables: [],
  events: new Map(
    sameName([...commonEvents, "UserPromptSubmit", "PermissionRequest", "PostCompact", "Stop", "Interrupt"]),
  ),
  tools: { Read: "Bash" },
});
