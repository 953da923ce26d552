import type { Example } from "./rule.ts";

// The pieces that the rules' examples are made of.

/** Settings with one hook. A string stands for a command handler. */
export function on(event: string, handler: string | object, matcher?: unknown): { settings: { hooks: object } } {
  const fields = typeof handler === "string" ? { command: handler } : handler;
  return { settings: { hooks: { [event]: [{ matcher, hooks: [{ type: "command", ...fields }] }] } } };
}

/** A sound guard, which refuses any call that mentions `deploy`. */
export const guard = "if grep -q deploy; then echo 'Blocked: no deploys' >&2; exit 2; fi";

export const answering = (answer: object): string => `if grep -q deploy; then echo '${JSON.stringify(answer)}'; fi`;

export const denial = {
  hookSpecificOutput: {
    hookEventName: "PreToolUse",
    permissionDecision: "deny",
    permissionDecisionReason: "No deploys",
  },
};

export const beforeBash = (handler: string | object): Example => on("PreToolUse", handler, "Bash");

/** A hook before Bash that runs `guard.sh`. */
export const scripted = (command = '"$CLAUDE_PROJECT_DIR"/guard.sh', text = `#!/bin/sh\n${guard}\n`): Example => ({
  ...beforeBash(command),
  files: { "guard.sh": text },
});

export const inCodex = (example: Example): Example => ({ ...example, path: ".codex/hooks.json" });

export const inGemini = (example: Example): Example => ({ ...example, path: ".gemini/settings.json" });
