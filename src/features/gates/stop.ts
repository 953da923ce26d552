import { findProject } from "../../config/project.ts";
import { type Answer, block, tellUser } from "../../contract/answers.ts";
import type { BackgroundTask } from "../../contract/events.ts";
import { statOf } from "../../lib/fs/files.ts";
import { clip, oneLine, visible } from "../../lib/text/text.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { canPost } from "../messages/api.ts";
import { promptOf } from "./budget.ts";
import { awaitedWork, runningWork } from "./changes/background.ts";
import { isCall, type Note, sessionNotes } from "./changes/journal.ts";
import {
  loadLedger,
  saveLedger,
  settled,
  stateFor,
  unsettledCalls,
  updateChangedFiles,
  usualEvidence,
} from "./changes/ledger.ts";
import { startJobs } from "./checks/jobs.ts";
import { commitWork } from "./commit.ts";
import { type Actor, gatesOf } from "./gates.ts";
import { isDue, type Judgement, judge, type Work } from "./judge.ts";
import { flaky, notVerified, refusalOf, weakened, whyReleased } from "./messages.ts";
import {
  failingOf,
  loadGateState,
  loadResults,
  logEnding,
  publishGateState,
  statusOf,
  takeUnreportedFailure,
  updateResults,
} from "./results.ts";

type Works = [Work, ...Work[]];

/** The worktree that the session is in, then the project's others in which it has made calls by path or by `cd`. */
async function worksOf(actor: Actor, notes: Note[]): Promise<Works> {
  const { root, key } = actor.project;
  const roots = new Set(notes.filter((note) => !note.agent && isCall(note)).map((note) => note.root));
  const others = [...roots]
    .filter((other) => other !== root && statOf(other))
    .map((other) => ({ ...actor, project: findProject(other) }))
    .filter(({ project }) => project.key === key && project.root !== root);
  const workOf = async (there: Actor): Promise<Work> => ({
    actor: there,
    ledger: await updateChangedFiles(
      there,
      await loadLedger(there),
      there === actor ? usualEvidence(actor) : "an earlier call",
    ),
  });
  return Promise.all([workOf(actor), ...others.map(workOf)]);
}

const saveAll = (works: Works): Promise<unknown> =>
  Promise.all(works.map(({ actor, ledger }) => saveLedger(actor, ledger)));

const filesOf = ([{ ledger }]: Works): string[] => ledger.files;

async function wait(works: Works, tasks: BackgroundTask[], prompt: string): Promise<Answer<"tellUser"> | undefined> {
  const [{ actor }] = works;
  await saveAll(works);
  await publishGateState(actor, { status: "pending", files: filesOf(works) });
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

/** Concerns from earlier prompts stay on record, though the person hears of each only once. */
async function keepConcerns(
  actor: Actor,
  concerns: string[],
  ended: boolean,
): Promise<{ all: string[]; untold: string[] }> {
  const state = stateFor(actor);
  const told = (await state.get<string[]>("concerns")) ?? [];
  const untold = concerns.filter((text) => !told.includes(text));
  const all = [...told, ...untold].slice(-100);
  if (ended && untold.length) await state.set("concerns", all);
  return { all, untold };
}

async function conclude(works: Works, judgement: Judgement): Promise<Answer<"block" | "tellUser">[]> {
  const [{ actor }] = works;
  const { checked, failed, objections, spent } = judgement;
  const { root } = actor.project;
  const results = await loadResults(actor);
  const failing = failingOf(results, root);
  const concerns = await keepConcerns(actor, judgement.concerns, !objections);
  const status = objections ? "refused" : statusOf(results);
  await publishGateState(actor, { status, failing, concerns: concerns.all, files: filesOf(works) }, checked.length > 0);
  const notices = checked.filter(({ receipt }) => receipt.flaky).map(flaky);
  if (objections) {
    const reason = await refusalOf(objections, root, "you are not done yet.");
    return [block(reason, objections.failed.length ? "gates.failed" : "gates.weakened"), ...notices.map(tellUser)];
  }

  const report = async (verdict: string, text: string): Promise<void> => {
    notices.push(text);
    await logEnding(actor, "Stop", verdict, text);
  };
  if (failing.length && ((await takeUnreportedFailure(actor)) || checked.length)) {
    const old = failed.length > 0 && failed.every((one) => one.old);
    await report(
      "not verified",
      notVerified(failing, old ? " It was already failing before this session." : whyReleased(spent)),
    );
  }
  if (concerns.untold.length) await report("warning", weakened(concerns.untold));
  if (status === "verified" && actor.config.done?.commit) {
    for (const work of works) notices.push(...(await commitWork(work, concerns.all)));
  }
  return notices.map(tellUser);
}

export async function stopped(context: FeatureContext<"Stop">): Promise<(Answer<"block" | "tellUser"> | undefined)[]> {
  if (context.session.agent) return [];
  const notes = sessionNotes(context);
  const works = await worksOf(context, notes);
  const gates = gatesOf(context.config);
  const running = runningWork(context.event.background_tasks, notes);
  if (!running.length) for (const work of works) work.ledger = settled(work.ledger);
  if (!gates.length) {
    await saveAll(works);
    if (filesOf(works).length) await publishGateState(context, { files: filesOf(works) });
    return [];
  }

  const prompt = await promptOf(context, context.event.prompt_id);
  const changing = works.some(({ ledger }) => ledger.revision !== (ledger.promptRevision ?? 0));
  const awaited = await awaitedWork(context, running, prompt, changing);
  const due = works.some((work, index) => gates.some((gate) => isDue(work, gate, index === 0)));
  if (awaited.length) return due ? [await wait(works, awaited, prompt)] : saveAll(works).then(() => []);
  // If this process dies or its time runs out, no earlier "verified" may be left standing.
  if (due) await publishGateState(context, { status: "pending", files: filesOf(works) });

  const roots = works.map(({ actor }) => actor.project.root);
  await updateResults(context, (all) =>
    all.filter(({ root, gate }) => statOf(root) && (!roots.includes(root) || gates.some(({ name }) => name === gate))),
  );
  const posting = gates.filter(({ report }) => report === "post" && canPost(context.env));
  await startJobs(works, posting, prompt);
  const waitedFor = gates.filter((gate) => !posting.includes(gate));
  return conclude(works, await judge(works, waitedFor, "stop", prompt));
}

/** An interrupt, an API error or the session's end brings no stop, so what was changed has met no gate. */
export async function cutShort(actor: Actor): Promise<void> {
  if (actor.session.agent) return;
  const known = await loadLedger(actor);
  const notes = sessionNotes(actor);
  const called = unsettledCalls(notes, known).length > 0;
  if (!called && !known?.owed.length) return;
  const ledger = await updateChangedFiles(actor, known, "a call");
  await saveLedger(actor, ledger);
  const unjudged = ledger.owed.length > 0 || (await loadGateState(actor))?.status === "refused";
  await publishGateState(actor, { files: ledger.files, ...(unjudged && { status: "not verified" }) });
}
