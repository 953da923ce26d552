import { resolve } from "node:path";
import type { EventName } from "../contract/events.ts";
import type { Env } from "../lib/dirs.ts";

// biome-ignore lint/suspicious/noExplicitAny: it must fit the Agent SDK's own type of answer, which is not a dependency
type Callback = (input: unknown, toolUseId?: string, options?: { signal: AbortSignal }) => Promise<any>;

/** In the form of the Claude Agent SDK's `hooks` option. */
export type PolicyHooks = { [E in EventName]?: { matcher?: string; timeout: number; hooks: Callback[] }[] };

/** Tenterhook's policy for a project (guard, gates, trusted hooks and the rest) as callbacks in this process. */
export async function policyHooks({
  cwd = ".",
  env = process.env,
}: {
  cwd?: string;
  env?: Env;
} = {}): Promise<PolicyHooks> {
  const [{ answer }, { subscriptionsFor }, { openWorkspace }, { features }] = await Promise.all([
    import("../runtime/answer.ts"),
    import("../runtime/needs.ts"),
    import("../runtime/workspace.ts"),
    import("../features/index.ts"),
  ]);
  const { policy, dirs } = await openWorkspace(resolve(cwd), env);
  await Promise.all(features.map((feature) => feature.prepare?.(policy, dirs)));
  const callbackFor =
    (name: EventName): Callback =>
    async (input, _, options) => {
      const request = { route: "claude", name, body: JSON.stringify(input), env };
      const { text, watch } = await answer(request, { resident: false, signal: options?.signal });
      void watch?.();
      if (name === "WorktreeCreate") return { hookSpecificOutput: { hookEventName: name, worktreePath: text } };
      return text ? JSON.parse(text) : {};
    };
  return Object.fromEntries(
    subscriptionsFor(features, [policy], dirs).map(({ event, tools, timeoutSeconds }) => [
      event,
      [{ matcher: tools?.join("|"), timeout: timeoutSeconds, hooks: [callbackFor(event)] }],
    ]),
  );
}
