import { Failure, UsageError } from "../../../lib/errors.ts";
import { didYouMean } from "../../../lib/text/suggest.ts";
import type { Workspace } from "../../../sdk/feature.ts";
import { openTables } from "../../../store/tables.ts";
import { tryTree } from "../changes/ledger.ts";
import { gatesOf, insideGate } from "../gates.ts";
import { type GateState, listGateStates, type Receipt, receiptTables } from "../table.ts";
import { checkGate } from "./check.ts";

type Shown = "status" | "command" | "tree" | "code" | "ms" | "excerpt" | "log";

export interface CheckReport {
  gates: (Pick<Receipt, Shown> & { name: string; ending: string; flaky: boolean })[];
  /** Recent sessions in this worktree whose work is not verified, or that weakened the checks. */
  sessions: GateState[];
  /** The project's config, as it is written, waits for `trust`. */
  untrusted: boolean;
}

/** Runs the named gates, or all, whatever has changed and whatever passed before. */
export async function checkNow(
  workspace: Workspace,
  names: string[],
  onStart: (names: string[]) => void,
): Promise<CheckReport> {
  const { config, dirs, project, env } = workspace;
  if (env[insideGate])
    throw new Failure(`The gate "${env[insideGate]}" runs \`tenterhook check\`, which would never end.`);
  const all = gatesOf(config);
  const known = all.map(({ name }) => name);
  const untrusted = workspace.policy.inert;
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const hint =
      didYouMean(unknown, known) || (untrusted ? " This project's config waits for `tenterhook trust`." : "");
    throw new UsageError(`There is no gate named "${unknown}".${hint}`);
  }
  const chosen = all.filter(({ name }) => !names.length || names.includes(name));
  if (!chosen.length) return { gates: [], sessions: [], untrusted };

  onStart(chosen.map(({ name }) => name));
  const tree = await tryTree(workspace);
  const checked = await Promise.all(chosen.map((gate) => checkGate(workspace, gate, tree, () => undefined)));
  const gates = checked.map(({ gate: { name }, ending, receipt }) => {
    const { status, command, tree, code, ms, excerpt, log } = receipt;
    return { name, status, ending, command, tree, code, ms, flaky: receipt.flaky > 0, excerpt, log };
  });
  const filter = { project: project.root, machine: "", limit: 5 };
  const states = await listGateStates(await openTables(dirs, receiptTables), filter);
  const allPass = chosen.length === all.length && gates.every(({ status }) => status === "pass");
  const sessions = states.filter(({ status, concerns }, index) =>
    allPass ? index === 0 && concerns.length > 0 : !["verified", "unchecked"].includes(status) || concerns.length > 0,
  );
  return { gates, sessions, untrusted };
}
