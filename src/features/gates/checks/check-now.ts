import { Failure, UsageError } from "../../../lib/errors.ts";
import { didYouMean } from "../../../lib/text/suggest.ts";
import type { Workspace } from "../../../sdk/feature.ts";
import { openTables } from "../../../store/tables.ts";
import type { Change } from "../changes/change.ts";
import { takenBack } from "../changes/change.ts";
import { editsOf } from "../changes/diff.ts";
import { bearingChanges } from "../changes/prose.ts";
import { changesSinceCommit, commitOf, mergeBase } from "../changes/since-commit.ts";
import type { Gate } from "../config.ts";
import { gatesOf, insideGate, isRechecked } from "../gates.ts";
import { type Finding, type GateState, listGateStates, type Receipt, receiptTables } from "../table.ts";
import { masked } from "../weakening/finding.ts";
import { readDiff } from "../weakening/read-diff.ts";
import { recheck } from "../weakening/recheck.ts";
import { type Checked, checkAll, inTurn } from "./check.ts";
import { isAmong } from "./earlier-failures.ts";
import { type Plan, planFor, takesFiles, wholePlan } from "./plan.ts";
import { runVariant } from "./variants.ts";

type Shown = "status" | "command" | "tree" | "code" | "ms" | "excerpt" | "log";

export interface CheckReport {
  gates: (Pick<Receipt, Shown> & { name: string; ending: string; flaky: boolean; old?: boolean })[];
  /** Recent sessions in this worktree whose work is not verified, or that weakened the checks. */
  sessions: GateState[];
  /** The project's config, as it is written, waits for `trust`. */
  untrusted: boolean;
  status: Exclude<GateState["status"], "refused" | "pending">;
  verified: boolean;
  /** The commit that the branch was compared with, and what came of that. */
  base?: string;
  findings: Finding[];
  proof: string[];
}

function chosenGates({ config, policy }: Workspace, names: string[]): Gate[] {
  const all = gatesOf(config);
  const known = all.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return all.filter(({ name }) => !names.length || names.includes(name));
  const hint =
    didYouMean(unknown, known) || (policy.inert ? " This project's config waits for `tenterhook trust`." : "");
  throw new UsageError(`There is no gate named "${unknown}".${hint}`);
}

/** Where the branch left `name`. */
async function forkPoint(workspace: Workspace, name: string): Promise<string> {
  if (!workspace.project.repo) throw new Failure("--base needs a git repository, and this folder is in none.");
  const fetch = "In CI, fetch the history first, as with `git fetch --unshallow origin`.";
  const commit = await commitOf(workspace, name);
  if (!commit) throw new UsageError(`There is no branch or commit named "${name}". ${fetch}`);
  const fork = await mergeBase(workspace, commit, "HEAD");
  if (!fork) throw new Failure(`HEAD and ${name} have no commit in common. ${fetch}`);
  return fork;
}

/** Against a base, the gates that its changes make due, as at a stop. With none, every gate, on all that it covers. */
async function plansFor(workspace: Workspace, gates: Gate[], branch: Change[] | undefined): Promise<Plan[]> {
  const needsChanges = workspace.project.repo && gates.some((gate) => gate.review || takesFiles(gate));
  const changes =
    branch ?? (needsChanges ? await changesSinceCommit(workspace, await commitOf(workspace, "HEAD")) : []);
  const plans: Plan[] = [];
  for (const gate of gates) {
    const bearing = await bearingChanges(workspace, gate, changes);
    if (!branch) plans.push(wholePlan(gate, bearing));
    else if (bearing.length || gate.when === "always" || !changes.length)
      plans.push(await planFor(workspace, gate, bearing));
  }
  return plans;
}

async function compareWithBase(workspace: Workspace, checked: Checked[], changes: Change[]) {
  const diff = { changes, edits: await editsOf(changes) };
  const concerns = await readDiff(workspace, diff.edits);
  const proof: string[] = [];
  const old = new Set<Checked>();
  const compare = async (one: Checked): Promise<void> => {
    if (one.status === "pass") {
      const found = await recheck(workspace, one, diff);
      concerns.push(...found.concerns);
      proof.push(...found.proof);
    } else if (one.status === "fail") {
      const { failures } = await runVariant(workspace, one, { overlay: takenBack(changes) });
      if (isAmong(one, new Set(failures))) old.add(one);
    }
  };
  const rechecked = checked.filter(({ gate }) => isRechecked(gate));
  await Promise.all(rechecked.map((one) => inTurn(workspace, one.gate, () => compare(one))));
  const unique = await Promise.all([...new Map(concerns.map((one) => [one.key, one])).values()].map(masked));
  return {
    old,
    proof,
    findings: unique.map(({ path, line, text, before, after }) => ({ path, line, text, before, after })),
  };
}

async function sessionsToSee({ dirs, project }: Workspace, allPass: boolean): Promise<GateState[]> {
  const states = await listGateStates(await openTables(dirs, receiptTables), {
    project: project.root,
    machine: "",
    limit: 5,
  });
  return states.filter(({ status, concerns }, index) =>
    allPass ? index === 0 && concerns.length > 0 : !["verified", "unchecked"].includes(status) || concerns.length > 0,
  );
}

/** Runs the named gates, or all, whatever passed before. With a base, it judges the branch as it would a session. */
export async function checkNow(
  workspace: Workspace,
  { names, base: baseName }: { names: string[]; base?: string },
  onStart: (names: string[]) => void,
): Promise<CheckReport> {
  const { config, env, policy } = workspace;
  if (env[insideGate])
    throw new Failure(`The gate "${env[insideGate]}" runs \`tenterhook check\`, which would never end.`);
  const chosen = chosenGates(workspace, names);
  const base = baseName === undefined ? undefined : await forkPoint(workspace, baseName);
  const changes = base ? await changesSinceCommit(workspace, base) : undefined;
  const plans = await plansFor(workspace, chosen, changes);
  if (plans.length) onStart(plans.map(({ gate }) => gate.name));
  const checked = await checkAll(workspace, plans, { again: true });
  const compared = changes && (await compareWithBase(workspace, checked, changes));

  const gates = checked.map((one) => {
    const { gate, status, ending, code, excerpt, receipt } = one;
    const { command = "", tree = "", ms = 0, log = "", flaky = 0 } = receipt ?? {};
    const shown = { name: gate.name, status, ending, command, tree, code, ms, flaky: flaky > 0, log };
    return { ...shown, excerpt: excerpt || (receipt?.excerpt ?? ""), old: compared?.old.has(one) };
  });
  const failed = gates.some(({ status }) => status !== "pass");
  const { findings = [], proof = [] } = compared ?? {};
  const passed = findings.length ? "needs review" : gates.length ? "verified" : "unchecked";
  // Gates that were meant to run and did not must not look like a pass.
  const status = failed || policy.inert || policy.problems.length ? "not verified" : passed;
  const allPass = !failed && chosen.length === gatesOf(config).length;
  const sessions = base || !chosen.length ? [] : await sessionsToSee(workspace, allPass);
  return { gates, sessions, untrusted: policy.inert, status, verified: status === "verified", base, findings, proof };
}
