import { type Answer, tellModel, tellUser } from "../../contract/answers.ts";
import { clip, oneLine } from "../../lib/text/text.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { messagePrefix, notePrompt } from "./budget.ts";
import {
  type Ledger,
  loadLedger,
  openLedger,
  saveLedger,
  updateChangedFiles,
  usualEvidence,
} from "./changes/ledger.ts";
import { type Actor, gatesOf } from "./gates.ts";
import { failingLines, notVerified } from "./messages.ts";
import { failingOf, loadResults, takeUnreportedFailure } from "./results.ts";
import { takeBaseline } from "./weakening/cheats.ts";

/** What changed while the agent was not at work is somebody else's. Work that still waits for the gates stays its own. */
export async function beginWork(actor: Actor): Promise<void> {
  const known = await loadLedger(actor);
  const ledger: Ledger = known ? await updateChangedFiles(actor, known, "a call") : await openLedger(actor);
  if (!ledger.owed.length) {
    await takeBaseline(actor, ledger);
    ledger.recent = [];
  }
  await saveLedger(actor, { ...ledger, promptRevision: ledger.revision });
}

/** A summary keeps the gist of a refusal at best. */
async function reminder(actor: Actor): Promise<Answer<"tellModel"> | undefined> {
  const gates = gatesOf(actor.config);
  if (!gates.length) return undefined;
  const results = await loadResults(actor);
  const { owed } = await updateChangedFiles(actor, await loadLedger(actor), usualEvidence(actor));
  const failing = failingOf(results, actor.project.root);
  const needed = gates.filter(({ name }) => owed.includes(name) || failing.some(({ gate }) => gate === name));
  if (!needed.length && !failing.length) return undefined;
  const commands = needed.map(({ name, run, dir, requires }) => {
    const parts = [
      run && `\`${clip(oneLine(run), 200)}\`${dir ? ` in ${dir}` : ""}`,
      requires && `needs ${requires.join(", ")}`,
    ];
    return `- ${name}: ${parts.filter(Boolean).join(", ")}`;
  });
  const logs = results.flatMap(({ log, status }) => (log && status !== "pass" ? `Full log: ${log}` : []));
  const last = failing.length ? ["At the last check, this failed:", failingLines(failing), ...logs] : [];
  return tellModel([`${messagePrefix} your changes have yet to pass these checks.`, ...commands, ...last].join("\n"));
}

export async function sessionStarted(
  context: FeatureContext<"SessionStart">,
): Promise<Answer<"tellModel"> | undefined> {
  // Compaction can come in the middle of a turn, and starts nothing.
  if (context.event.source === "compact") return context.session.agent ? undefined : reminder(context);
  await beginWork(context);
}

export async function prompted(context: FeatureContext<"UserPromptSubmit">): Promise<Answer<"tellUser"> | undefined> {
  const { prompt, prompt_id } = context.event;
  if (context.session.agent) return undefined;
  const fromPerson = await notePrompt(context, String(prompt ?? ""), prompt_id);
  if (fromPerson || !(await loadLedger(context))) await beginWork(context);
  if (!fromPerson || !(await takeUnreportedFailure(context))) return undefined;
  return tellUser(notVerified(failingOf(await loadResults(context), context.root), ""));
}
