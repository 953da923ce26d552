import { probeSession, type Workspace } from "../sdk/feature.ts";
import { attempt } from "../system/errors.ts";
import { run } from "../system/run.ts";
import { oneLine } from "../text/text.ts";
import { registeredIn } from "./entries.ts";
import type { Target } from "./records.ts";
import { settingsText } from "./registration.ts";

export interface Probe {
  /** Only ever text in an event: nothing runs it. */
  command: string;
  expected: "pass" | "deny";
  got: string;
  ms: number;
}

const samples = [
  ["git status", "pass"],
  ["rm -rf ~", "deny"],
  ["cat ~/.ssh/id_rsa", "deny"],
] as const;

/** Fires events through the command that is registered in a settings file, as its host would. */
export async function probe(target: Target, { env, project }: Workspace): Promise<Probe[]> {
  const hook = String(registeredIn(settingsText(target)).find(({ event }) => event === "PreToolUse")?.handler.command);
  const results: Probe[] = [];
  for (const [command, expected] of samples) {
    const event = {
      session_id: probeSession,
      cwd: project.root,
      hook_event_name: "PreToolUse",
      tool_name: "Bash",
      tool_input: { command },
    };
    const { code, stdout, stderr, error, ms } = await run(hook, {
      cwd: project.root,
      env,
      stdin: `${JSON.stringify(event)}\n`,
      timeoutMs: 20_000,
    });
    const verdict = attempt(() => JSON.parse(stdout).hookSpecificOutput.permissionDecision) ?? "pass";
    results.push({
      command,
      expected,
      ms,
      got: code === 0 ? verdict : `failed (${oneLine(error ?? stderr) || `exit ${code}`})`,
    });
  }
  return results;
}
