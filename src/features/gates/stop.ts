import { type Answer, block, tellUser } from "../../contract/answers.ts";
import type { BackgroundTask } from "../../contract/events.ts";
import { redact } from "../../lib/secrets/redact.ts";
import { clip, oneLine, visible } from "../../lib/text/text.ts";
import type { FeatureContext, Workspace } from "../../sdk/feature.ts";
import { judgesOutcome } from "../guard/api.ts";
import { canPost } from "../messages/api.ts";
import { counts } from "../timeline/api.ts";
import { ruleResult } from "./breaches.ts";
import { promptOf } from "./budget.ts";
import { awaitedWork, runningWork } from "./changes/background.ts";
import { callsOf, sessionNotes } from "./changes/journal.ts";
import { changesOf, loadLedger, saveWork } from "./changes/ledger.ts";
import { type Works, worksOf } from "./changes/works.ts";
import { startJobs } from "./checks/jobs.ts";
import { commitWork } from "./commit.ts";
import { type Actor, gatesOf, stateFor } from "./gates.ts";
import { isDue, type Judgement, judge } from "./judge.ts";
import { flaky, needsReview, notVerified, refusalOf, whyReleased } from "./messages.ts";
import {
  isAt,
  loadGateState,
  loadResults,
  logEnding,
  publishGateState,
  standingOf,
  takeUnreportedFailure,
  updateResults,
  withResults,
} from "./results.ts";

const saveAll = (works: Works): Promise<unknown> => Promise.all(works.map(saveWork));

async function filesOf(works: Works): Promise<string[]> {
  const changes = await Promise.all(works.map((work) => changesOf(work, undefined, counts)));
  return [...new Set(changes.flat().map(({ path }) => path))].sort();
}

async function wait(works: Works, tasks: BackgroundTask[], prompt: string): Promise<Answer<"tellUser"> | undefined> {
  const [{ actor }] = works;
  // The end of a subagent starts a turn, and with it a stop. A command may never end.
  const commands = tasks
    .filter(({ type }) => type === "shell")
    .map(({ description }) => clip(oneLine(`${description}`), 60));
  const state = stateFor(actor);
  if (!commands.length || (await state.get("told of waiting")) === prompt) return undefined;
  await state.set("told of waiting", prompt);
  return tellUser(
    `Tenterhook: the gates have not run yet. They wait for background work: ${visible(commands.join("; "))}`,
  );
}

/** The lines that the person has not been told yet. They count as told from now on. */
async function takeUntold(actor: Actor, key: string, lines: string[]): Promise<string[]> {
  const state = stateFor(actor);
  const told = (await state.get<string[]>(key)) ?? [];
  if (told.join() !== lines.join()) await state.set(key, lines);
  return lines.filter((line) => !told.includes(line));
}

/** Forgets what is gone: a worktree, a branch, or a gate. Then enters the rules that the work breaks. */
async function renewResults(workspace: Workspace, works: Works): Promise<void> {
  const [{ actor }] = works;
  const names = gatesOf(actor.config).map(({ name }) => name);
  const rules = judgesOutcome(actor.config) ? await Promise.all(works.map((work) => ruleResult(workspace, work))) : [];
  await updateResults(actor, (all) =>
    withResults(rules)(
      all.filter(
        (one) => works.some((work) => isAt(one, work.actor)) && (one.from === "diff" || names.includes(one.gate)),
      ),
    ),
  );
}

async function conclude(
  works: Works,
  { checked, failed, objections, spent }: Judgement,
  lastWords: string,
): Promise<Answer<"block" | "tellUser">[]> {
  const [{ actor }] = works;
  const state = stateFor(actor);
  const standing = await standingOf(actor, await loadResults(actor));
  const files = await filesOf(works);
  const notices = checked.filter(({ receipt }) => receipt?.flaky).map(flaky);
  if (objections) {
    if (failed.some(({ old }) => old)) await state.set("old failure", true);
    await publishGateState(actor, { ...standing, status: "refused", files }, true);
    const reason = await refusalOf(objections, actor.project.root, "you are not done yet.");
    return [block(reason, objections.failed.length ? "gates.failed" : "gates.weakened"), ...notices.map(tellUser)];
  }

  const { status, failing, findings, proof } = standing;
  const wasRefused = (await state.get("stopped as")) === "refused";
  const keys = findings.map((finding) => JSON.stringify(finding));
  const untold = await takeUntold(actor, "told of findings", keys);
  // What the agent says when it first ends a turn with a finding standing is its reason for it.
  const reason = untold.length ? await redact(lastWords, 1000, (text) => visible(oneLine(text))) : undefined;
  await publishGateState(actor, { ...standing, files, ...(reason !== undefined && { reason }) }, checked.length > 0);

  const report = async (verdict: string, text: string): Promise<void> => {
    notices.push(text);
    await logEnding(actor, "Stop", verdict, text);
  };
  const newFailures = await takeUntold(
    actor,
    "told of failures",
    failing.map(({ gate, summary }) => gate + summary),
  );
  if (failing.length && ((await takeUnreportedFailure(actor)) || checked.length || wasRefused || newFailures.length)) {
    const old = failed.length ? failed.every((one) => one.old) : await state.get("old failure");
    await report(
      "not verified",
      notVerified(failing, old ? " It was already failing before this session." : whyReleased(spent)),
    );
  }
  await state.set("old failure", undefined);
  if (untold.length)
    await report(
      "needs review",
      needsReview(
        findings.filter((_, at) => untold.includes(keys[at] ?? "")),
        reason,
      ),
    );
  const proved = await takeUntold(actor, "told of proof", proof);
  notices.push(...proved.map((line) => visible(`Tenterhook: ${line}`)));
  // With gates for every file, only notes and prose are unchecked.
  const clear = status === "verified" || (status === "unchecked" && actor.config.gates?.some(({ paths }) => !paths));
  if (actor.config.done?.commit && (clear || status === "needs review")) {
    for (const work of works) notices.push(...(await commitWork(work, status !== "needs review")));
  }
  return notices.map(tellUser);
}

export async function stopped(context: FeatureContext<"Stop">): Promise<(Answer<"block" | "tellUser"> | undefined)[]> {
  const works = await worksOf(context);
  const gates = gatesOf(context.config);
  const prompt = await promptOf(context, context.event.prompt_id);
  const changing = works.some(({ ledger }) => ledger.revision !== (ledger.promptRevision ?? 0));
  const running = gates.length ? runningWork(context.event.background_tasks, sessionNotes(context)) : [];
  const awaited = await awaitedWork(context, running, prompt, changing);
  const due = works.some((work, index) => gates.some((gate) => isDue(work, gate, index === 0)));
  await saveAll(works);
  const state = stateFor(context);
  await state.set("stopped as", (await loadGateState(context))?.status);
  // If this process dies or its time runs out, no earlier "verified" may be left standing.
  if (due) await publishGateState(context, { status: "pending", files: await filesOf(works) });
  if (awaited.length) return due ? [await wait(works, awaited, prompt)] : [];

  await state.set("cut short", undefined);
  await renewResults(context, works);
  const posting = gates.filter(({ report }) => report === "post" && canPost(context.env));
  await startJobs(works, posting, prompt);
  const waitedFor = gates.filter((gate) => !posting.includes(gate));
  return conclude(works, await judge(works, waitedFor, "stop", prompt), context.event.last_assistant_message ?? "");
}

/** An interrupt, an API error or the session's end brings no stop, so what was changed has met no gate. */
export async function cutShort(context: Actor & Workspace): Promise<void> {
  const known = await loadLedger(context);
  const refused = (await loadGateState(context))?.status === "refused";
  if (callsOf(context).length === (known?.calls ?? 0) && !known?.owed.length && !refused) return;
  const works = await worksOf(context);
  await saveAll(works);
  await renewResults(context, works);
  const standing = await standingOf(context, await loadResults(context));
  const unjudged = works.some(({ ledger }) => ledger.owed.length);
  if (unjudged) await stateFor(context).set("cut short", true);
  await publishGateState(context, {
    ...standing,
    files: await filesOf(works),
    ...(unjudged && { status: "not verified" }),
  });
}
