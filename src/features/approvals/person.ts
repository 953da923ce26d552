import { allFacts } from "../../hosts/facts.ts";
import type { Env } from "../../lib/dirs.ts";
import { Failure, UsageError } from "../../lib/errors.ts";
import { ancestry } from "../../lib/process/ancestry.ts";
import { isRunning } from "../../lib/process/process.ts";
import { backendsForPerson } from "./backend/index.ts";
import type { BackendOptions } from "./backend/types.ts";
import { localPerson } from "./identify.ts";
import { describeTooLate } from "./state.ts";
import type { HeldCall } from "./table.ts";

/** What hosts, and `run`, put into the environment of an agent's commands. */
const agentVariables = ["TENTERHOOK_RUN", ...allFacts.flatMap((host) => host.agentVariables)];
const terminalVariables = allFacts.flatMap((host) => host.terminalVariables ?? []);

export const inAgentEnv = (env: Env): boolean =>
  agentVariables.some((name) => env[name]) || (terminalVariables.some((name) => env[name]) && !process.stdin.isTTY);

/** A script can clear its environment, but it still descends from the host. */
function descendsFromHost({ pid, host, machine }: HeldCall): boolean {
  if (!pid || machine) return false;
  const line = ancestry();
  // Where the system hides its processes, only a terminal shows that a person is here.
  if (!line.length) return isRunning(pid) && !process.stdin.isTTY;
  const program = line.find((each) => each.pid === pid)?.commandLine.split(" -")[0];
  return program?.toLowerCase().includes(host) ?? false;
}

/** A person's answer from the command line. `id` may be the start of an id. */
export async function answerHeld(
  options: BackendOptions,
  id: string,
  answer: { approve: boolean; note?: string },
): Promise<HeldCall> {
  const byAgent = new Failure(
    "A held call is for a person to answer, and this command runs inside an agent's session. Use a terminal of your own.",
  );
  if (inAgentEnv(options.env)) throw byAgent;
  const start = id.trim().toLowerCase();
  if (start.length < 4)
    throw new UsageError("Give at least 4 characters of the id. `tenterhook approvals` lists them.");

  for (const backend of await backendsForPerson(options)) {
    const [held, other] = await backend.list({ all: true, id: start, limit: 2 });
    if (!held) continue;
    if (other) throw new Failure(`More than one held call starts with ${start}. Give more of the id.`);
    if (descendsFromHost(held)) throw byAgent;
    const ruled = await backend.decide(held.id, { ...answer, by: localPerson(), via: "command" });
    if (ruled?.won) return ruled.held;
    throw new Failure(`${held.id} no longer waits. ${describeTooLate(ruled?.held ?? held)}`);
  }
  throw new Failure(`There is no held call ${id}. \`tenterhook approvals\` lists them.`);
}
