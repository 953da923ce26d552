import { isWindows } from "../../../lib/paths.ts";
import { type Actor, mainAgent, type Site, stateFor } from "../gates.ts";

/** What the relay sends at a prompt or a stop: the session's umask, then its soft limits, a line each. */
const limitsVariable = "TENTERHOOK_LIMITS";

/** The options of `ulimit` that the relay asks for, in its order. Every `sh` has these. */
const options = ["-n", "-f", "-t", "-d", "-s", "-c", "-v"];

/** Only a shell can read its limits, so an event that comes another way gets those that the session last sent. */
export async function withLimits(actor: Actor): Promise<Actor> {
  const state = stateFor(mainAgent(actor));
  const [sent = "", saved = ""] = [actor.env[limitsVariable], await state.get<string>("limits")];
  const isWhole = (limits: string): boolean => /\s/.test(limits.trim());
  const limits = isWhole(sent) || (sent && !isWhole(saved)) ? sent : saved;
  if (limits !== saved) await state.set("limits", limits);
  return limits === sent ? actor : { ...actor, env: { ...actor.env, [limitsVariable]: limits } };
}

/** The shell line, under the session's umask and limits. The daemon has those of whichever session started it. */
export function underLimits({ env }: Site, line: string): string {
  const [umask, ...limits] = (env[limitsVariable] ?? "").trim().split(/\s+/);
  if (isWindows || !/^[0-7]+$/.test(umask ?? "")) return line;
  const settings = limits.flatMap((value, index) =>
    /^(\d+|unlimited)$/.test(value) && options[index] ? `ulimit -S ${options[index]} ${value}; ` : [],
  );
  return `{ umask ${umask}; ${settings.join("")}} 2>/dev/null; unset ${limitsVariable}; ${line}`;
}
