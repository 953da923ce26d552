import { type Answer, block } from "../../contract/answers.ts";
import { clip, oneLine } from "../../lib/text/text.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { messagePrefix, promptOf, type RefusalKind } from "./budget.ts";
import { runningWork } from "./changes/background.ts";
import { sessionNotes } from "./changes/journal.ts";
import { worksOf } from "./changes/works.ts";
import type { Gate } from "./config.ts";
import { gatesOf, holdsTasks, isFor, stateFor } from "./gates.ts";
import { judge } from "./judge.ts";
import { notVerified, refusalOf, whyReleased } from "./messages.ts";
import { failingOf, loadResults, logEnding } from "./results.ts";

export { beginWork as subagentStarted } from "./turns.ts";

type Context = FeatureContext<"SubagentStop"> | FeatureContext<"TaskCompleted">;

/** The parent gets only a subagent's last message, which would otherwise be its reply to us. */
const reportAgain =
  "Only your last message reaches the agent that started you, so end with your complete report again, brought up to date.";

/** These events cannot speak to the person. The session's own stop runs the same gates and does. */
async function objectionTo(context: Context, gates: Gate[], occasion: RefusalKind, opening: string): Promise<string> {
  if (!gates.length) return "";
  const { event, project } = context;
  const prompt = await promptOf(context, event.prompt_id);
  const { objections, failed, spent } = await judge(await worksOf(context), gates, occasion, prompt);
  if (objections) return refusalOf(objections, project.root, opening);
  if (failed.length) {
    const text = notVerified(failingOf(await loadResults(context), project.root), whyReleased(spent));
    await logEnding(context, event.hook_event_name, "not verified", text);
  }
  return "";
}

/** The event lists the whole session's background work, this subagent included. */
function waitsForItsOwn(context: FeatureContext<"SubagentStop">): boolean {
  const notes = sessionNotes(context);
  return (
    runningWork(context.event.background_tasks, notes).some(({ type }) => type === "shell") &&
    notes.some(({ agent, kind }) => agent === context.event.agent_id && kind === "starts")
  );
}

async function followUp(context: FeatureContext<"SubagentStop">): Promise<string> {
  const questions = context.config.done?.followUps?.filter(({ agents }) => isFor(agents, context.event.agent_type));
  const state = stateFor(context);
  if (!questions?.length || (await state.get("asked"))) return "";
  await state.set("asked", true);
  return [`${messagePrefix} one more thing before you finish.`, ...questions.map(({ ask }) => ask)].join("\n");
}

export async function subagentStopped(context: FeatureContext<"SubagentStop">): Promise<Answer<"block"> | undefined> {
  if (!context.session.agent || waitsForItsOwn(context)) return undefined;
  const gates = gatesOf(context.config).filter(({ agents }) => isFor(agents, context.event.agent_type));
  const objection = await objectionTo(context, gates, "stop", "you are not done yet.");
  const text = objection || (await followUp(context));
  return text ? block(`${text}\n\n${reportAgain}`, objection ? "gates.failed" : "gates.follow-up") : undefined;
}

export async function taskCompleted(context: FeatureContext<"TaskCompleted">): Promise<Answer<"block"> | undefined> {
  if (context.session.agent?.type === "") return undefined;
  const opening = `the task "${clip(oneLine(`${context.event.task_subject}`), 100)}" stays open.`;
  const objection = await objectionTo(context, gatesOf(context.config).filter(holdsTasks), "task", opening);
  return objection ? block(objection, "gates.failed") : undefined;
}
