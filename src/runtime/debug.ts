import type { Outcome } from "../contract/outcome.ts";
import type { Incoming } from "../hosts/host.ts";
import { log } from "../lib/log.ts";
import type { Workspace } from "../sdk/feature.ts";

const isOn = (value: string | undefined): boolean => !/^(|0|false|no|off)$/i.test(value ?? "");

/** With `TENTERHOOK_DEBUG` set for the session or the daemon, logs what each feature made of an event. Never its content. */
export function logEventIfDebugging({ env, dirs }: Workspace, { event, session }: Incoming, outcome: Outcome): void {
  if (!isOn(env.TENTERHOOK_DEBUG ?? process.env.TENTERHOOK_DEBUG)) return;
  const tool = "tool_name" in event ? ` ${event.tool_name}` : "";
  const steps = outcome.trace.map(({ hook, ms, answers, failure }) =>
    [hook, `${ms.toFixed(1)} ms`, ...answers, ...(failure ? ["failed"] : [])].join(" "),
  );
  const heading = `${event.hook_event_name}${tool} in session ${session.id.slice(0, 8)}`;
  log(dirs, "debug", session.host, `${heading}: ${outcome.verdict ?? "pass"} (${steps.join(", ")})`);
}
