import { block } from "../../../contract/answers.ts";
import { answerJson } from "../../../hosts/claude/encode.ts";
import { claude } from "../../../hosts/claude/index.ts";
import { planRegistration, register, targetOf } from "../../../install/registration.ts";
import type { Env } from "../../../lib/dirs.ts";
import { messageOf } from "../../../lib/errors.ts";
import { openWorkspace } from "../../../runtime/workspace.ts";

/**
 * The answer to a prompt when the daemon does not hold the port that the `http` hooks post to. Another process there
 * could allow any call, so the turn must not start before the host has reloaded its settings.
 */
export async function leaveDirectRoute(env: Env): Promise<string> {
  let remedy = "It has switched to the relay, which needs no port. Send your prompt again.";
  try {
    const workspace = await openWorkspace(env.PWD ?? "/", env);
    register(
      await planRegistration({ ...targetOf(claude, "user", workspace), way: "relay" }, workspace),
      workspace.dirs,
    );
  } catch (error) {
    remedy = `Run \`tenterhook init\` to go back to the relay. (${messageOf(error)})`;
  }
  const refusal = {
    ...block(`Tenterhook does not hold the port of its direct hooks, so calls would go unguarded. ${remedy}`),
    hook: "runtime",
  };
  return JSON.stringify(answerJson({ verdict: "block", answers: [refusal], trace: [] }, "UserPromptSubmit"));
}
