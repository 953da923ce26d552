import { randomHex } from "../../../lib/hash.ts";
import { logFailure } from "../../../lib/log.ts";
import { startDetached } from "../../../lib/self.ts";
import { post } from "../../messages/api.ts";
import { type Ledger, tryTree } from "../changes/ledger.ts";
import type { Gate } from "../config.ts";
import type { Actor } from "../gates.ts";
import { decideRefusal, isDue, resultOf, type Work } from "../judge.ts";
import { notVerified, refusalOf, whyReleased } from "../messages.ts";
import {
  failingOf,
  loadGateState,
  loadResults,
  logEnding,
  publishGateState,
  statusOf,
  updateResults,
  withResults,
} from "../results.ts";
import { cachedPass, checkGate } from "./check.ts";
import { compareWithStart } from "./earlier-failures.ts";

/** The gates of one stop that report by posting. They run in a process of their own, which outlives the hook and the daemon. */
export interface Job extends Pick<Actor, "session" | "project" | "config"> {
  id: string;
  gates: Gate[];
  prompt: string;
  start: Ledger["start"];
  revision: number;
}

export async function startJobs(works: Work[], posting: Gate[], prompt: string): Promise<void> {
  for (const [index, work] of works.entries()) {
    const { actor, ledger } = work;
    const gates = posting.filter((gate) => isDue(work, gate, index === 0));
    if (!gates.length) continue;
    const { session, project, config, env } = actor;
    const { start, revision } = ledger;
    const job: Job = {
      id: randomHex(8),
      session,
      project,
      config: { done: config.done },
      gates,
      prompt,
      start,
      revision,
    };
    const running = gates.map(({ name }) => ({
      root: project.root,
      gate: name,
      status: "running" as const,
      summary: "",
      job: job.id,
    }));
    await updateResults(actor, withResults(running));
    ledger.owed = ledger.owed.filter((name) => !gates.some((gate) => gate.name === name));
    startDetached("gate-job.js", [JSON.stringify(job)], { env });
  }
}

export async function runJob(actor: Actor, { id, gates, prompt, start, revision }: Job): Promise<void> {
  // A later stop has started the same gate on newer work.
  const isCurrent = async ({ name }: Gate): Promise<boolean> =>
    (await loadResults(actor)).some(({ gate, job }) => gate === name && job === id);
  const tree = await tryTree(actor);
  const ran = await Promise.all(
    gates.map((gate) =>
      checkGate(actor, gate, tree, async () => {
        if (!(await isCurrent(gate))) throw new DOMException("A later stop has started this gate.", "AbortError");
        return cachedPass(actor, gate, tree);
      }).catch(logFailure(actor.dirs, "gates")),
    ),
  );
  const current = await Promise.all(gates.map(isCurrent));
  const checked = ran.flatMap((one, index) => (current[index] && one) || []);
  const bad = checked.filter(({ status }) => status !== "pass");
  const failed = await Promise.all(bad.map((one) => compareWithStart(actor, one, start)));
  const { root } = actor.project;
  const fresh = checked.map((one) => ({ ...resultOf(one), untold: one.status !== "pass" }));
  const results = await updateResults(actor, withResults(fresh));
  const failing = failingOf(results, root);
  const refused = (await loadGateState(actor))?.status === "refused";
  await publishGateState(actor, { failing, ...(!refused && { status: statusOf(results) }) }, checked.length > 0);
  if (!failed.length) return;

  const decided = await decideRefusal(
    actor,
    { failed, concerns: [] },
    { occasion: "post", prompt, progress: String(revision) },
  );
  if (!decided.objections)
    return logEnding(actor, "Stop", "not verified", notVerified(failing, whyReleased(decided.spent)));
  const text = await refusalOf(decided.objections, root, "a check that ran in the background has failed.");
  await logEnding(actor, "Stop", "posted", text);
  await post(actor.env, text);
}
