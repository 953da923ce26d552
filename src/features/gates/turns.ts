import { type Answer, tellModel, tellUser } from "../../contract/answers.ts";
import { clip, oneLine } from "../../lib/text/text.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { messagePrefix, notePrompt } from "./budget.ts";
import { changesOf, type Ledger, loadLedger, openLedger, saveWork, updateLedger } from "./changes/ledger.ts";
import { beganAt, workIn } from "./changes/works.ts";
import { withLimits } from "./checks/limits.ts";
import { type Actor, gatesOf, stateFor } from "./gates.ts";
import { failingLines, notVerified } from "./messages.ts";
import { failingOf, isAt, loadResults, openConcerns, takeUnreportedFailure, updateResults } from "./results.ts";

/** What changed while the agent was not at work is somebody else's. Work that has yet to pass the gates stays its own. */
export async function beginWork(actor: Actor): Promise<void> {
  const state = stateFor(actor);
  if (!actor.session.agent && !(await beganAt(actor))) await state.set("began", Date.now());
  await withLimits(actor);
  const known = await loadLedger(actor);
  if (!known) return saveWork({ actor, ledger: await openLedger(actor) });
  const { ledger } = await updateLedger({ actor, ledger: known }, false);
  const unpassed = (await loadResults(actor)).some((result) => isAt(result, actor) && result.status !== "pass");
  if (!ledger.owed.length && !unpassed && (ledger.examined ?? 0) === ledger.revision) {
    Object.assign(ledger, { base: ledger.read, baseCalls: ledger.calls, failed: undefined });
    await settleConcerns(actor, known);
  }
  await saveWork({ actor, ledger: { ...ledger, promptRevision: ledger.revision } });
}

/** Drops the concerns that were accepted or put back. The agent is told anew if one of those comes again. */
async function settleConcerns(actor: Actor, ledger: Ledger): Promise<void> {
  const state = stateFor(actor);
  const all = await loadResults(actor);
  const open = new Set<string>();
  const paths = all.flatMap(({ concerns = [] }) => concerns.flatMap((one) => (one.sinceStart ? [] : one.paths)));
  ledger.reviewed = [...new Set([...(ledger.reviewed ?? []), ...paths])].slice(-2000);
  for (const { key, since, paths, rule } of await openConcerns(actor, all)) {
    const changed = paths.length && !rule ? await changesOf({ actor, ledger }, since) : undefined;
    const here = all.some((result) => isAt(result, actor) && result.concerns?.some((one) => one.key === key));
    if (!here || !changed || changed.some(({ path }) => paths.includes(path))) open.add(key);
  }
  await updateResults(actor, (results) =>
    results.map((result) => ({
      ...result,
      // A concern from before any base was marked must still be told from those of the next prompt.
      concerns: result.concerns?.filter(({ key }) => open.has(key)).map((one) => ({ ...one, since: one.since ?? 0 })),
    })),
  );
  const raised = (await state.get<string[]>("raised")) ?? [];
  const kept = raised.filter((key) => key.startsWith("old ") || open.has(key));
  if (kept.length < raised.length) await state.set("raised", kept);
}

/** A summary keeps the gist of a refusal at best. */
async function reminder(actor: Actor): Promise<Answer<"tellModel"> | undefined> {
  const gates = gatesOf(actor.config);
  if (!gates.length) return undefined;
  const results = await loadResults(actor);
  const { owed } = (await updateLedger(await workIn(actor))).ledger;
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

const asksForAFix = (prompt: string): boolean =>
  /\b(fix|repair|pass|green|fail|broken|red\b)/i.test(prompt) &&
  /\b(test|spec|suite|check|gate|build|lint|ci\b)/i.test(prompt);

/** A failure from before the session is raised again once the person makes it the task. */
async function forgetOldFailures(actor: Actor): Promise<void> {
  const raised = await stateFor(actor).get<string[]>("raised");
  if (raised)
    await stateFor(actor).set(
      "raised",
      raised.filter((key) => !key.startsWith("old ")),
    );
}

export async function prompted(context: FeatureContext<"UserPromptSubmit">): Promise<Answer<"tellUser"> | undefined> {
  const { prompt, prompt_id } = context.event;
  if (context.session.agent) return undefined;
  const fromPerson = await notePrompt(context, String(prompt ?? ""), prompt_id);
  if (fromPerson || !(await loadLedger(context))) await beginWork(context);
  if (fromPerson && asksForAFix(String(prompt))) await forgetOldFailures(context);
  if (!fromPerson || !(await takeUnreportedFailure(context))) return undefined;
  return tellUser(notVerified(failingOf(await loadResults(context), context.root), ""));
}
