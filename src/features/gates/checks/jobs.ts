import { randomHex } from "../../../lib/hash.ts";
import { logFailure } from "../../../lib/log.ts";
import { startDetached } from "../../../lib/self.ts";
import { post } from "../../messages/api.ts";
import type { Ledger, Work } from "../changes/ledger.ts";
import type { Gate } from "../config.ts";
import { examine } from "../examine.ts";
import { type Actor, stateFor } from "../gates.ts";
import { decideRefusal, isDue } from "../judge.ts";
import { notVerified, refusalOf, whyReleased } from "../messages.ts";
import {
  isAt,
  loadGateState,
  loadResults,
  logEnding,
  openConcerns,
  placeOf,
  publishGateState,
  standingOf,
  updateResults,
  withResults,
} from "../results.ts";

/** The gates of one stop that report by posting. They run in a process of their own, which outlives the hook and the daemon. */
export interface Job extends Pick<Actor, "session" | "project" | "branch" | "config" | "policy"> {
  id: string;
  gates: Gate[];
  prompt: string;
  ledger: Ledger;
}

export async function startJobs(works: Work[], posting: Gate[], prompt: string): Promise<void> {
  for (const [index, work] of works.entries()) {
    const { actor, ledger } = work;
    const gates = posting.filter((gate) => isDue(work, gate, index === 0));
    if (!gates.length) continue;
    const { session, project, branch, config, policy, env } = actor;
    const job: Job = {
      ...{ id: randomHex(8), session, project, branch, gates, prompt },
      config: {
        done: config.done,
        gates: config.gates,
        timeline: config.timeline,
        guard: { secrets: config.guard?.secrets },
      },
      policy: { inert: policy.inert, problems: policy.problems.slice(0, 1) },
      ledger: { ...ledger, failed: undefined },
    };
    const running = gates.map(({ name }) => ({
      ...placeOf(actor),
      gate: name,
      status: "running" as const,
      summary: "",
      job: job.id,
    }));
    await updateResults(actor, withResults(running));
    ledger.owed = ledger.owed.filter((name) => !gates.some((gate) => gate.name === name));
    // A job is too long for a command line.
    await stateFor(actor).set(`job ${job.id}`, job);
    startDetached("gate-job.cjs", [job.id, JSON.stringify(session)], { env });
  }
}

export async function takeJob(owner: Pick<Actor, "dirs" | "session">, id: string): Promise<Job | undefined> {
  const job = await stateFor(owner).get<Job>(`job ${id}`);
  await stateFor(owner).set(`job ${id}`, undefined);
  return job;
}

export async function runJob(actor: Actor, { id, gates, prompt, ledger }: Job): Promise<void> {
  // A later stop may have started the same gate on newer work.
  const isCurrent = async (name: string): Promise<boolean> =>
    (await loadResults(actor)).some(({ gate, job }) => gate === name && job === id);
  const runOne = async (gate: Gate) => {
    const part = await examine({ actor, ledger }, [gate], await loadResults(actor), {
      async onTurn() {
        if (!(await isCurrent(gate.name))) throw new DOMException("A later stop has started this gate.", "AbortError");
      },
    });
    return (await isCurrent(gate.name)) ? part : undefined;
  };
  const parts = await Promise.all(gates.map((gate) => runOne(gate).catch(logFailure(actor.dirs, "gates"))));
  const failed = parts.flatMap((part) => part?.failed ?? []);
  const fresh = parts
    .flatMap((part) => part?.results ?? [])
    .filter(({ from }) => !from)
    .map((result) => ({ ...result, untold: result.status !== "pass" }));
  const results = await updateResults(actor, withResults(fresh));
  const standing = await standingOf(actor, results);
  const refused = (await loadGateState(actor))?.status === "refused";
  await publishGateState(actor, { ...standing, ...(refused && { status: "refused" }) }, fresh.length > 0);

  const concerns = await openConcerns(
    actor,
    results.filter((one) => isAt(one, actor) && fresh.some(({ gate }) => gate === one.gate)),
  );
  if (!failed.length && !concerns.length) return;
  const decided = await decideRefusal(
    actor,
    { failed, concerns },
    { occasion: "post", prompt, progress: String(ledger.revision) },
  );
  if (decided.objections) {
    const opening = `a check that ran in the background ${failed.length ? "has failed" : "needs your answer"}.`;
    const text = await refusalOf(decided.objections, actor.project.root, opening);
    await logEnding(actor, "Stop", "posted", text);
    await post(actor.env, text);
  } else if (failed.length)
    await logEnding(actor, "Stop", "not verified", notVerified(standing.failing, whyReleased(decided.spent)));
}
