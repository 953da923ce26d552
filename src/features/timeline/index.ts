import type { Answer } from "../../contract/answers.ts";
import { answersOf } from "../../contract/outcome.ts";
import { messageOf } from "../../lib/errors.ts";
import { logError } from "../../lib/log.ts";
import { lazy } from "../../lib/memo.ts";
import { resident } from "../../lib/resident.ts";
import type { Call } from "../../sdk/call.ts";
import { type AfterContext, callEnds, type Ended } from "../../sdk/ended.ts";
import { defineFeature, type FeatureExtras, type Need, probeSession } from "../../sdk/feature.ts";
import type { BaseContext } from "../../sdk/hook.ts";
import { onceMoreIfDamaged } from "../../store/damage.ts";
import { isFollowed, isOn } from "./site.ts";
import type { Told } from "./steps/calls.ts";
import type { BeforeCall } from "./steps/held.ts";
import { onlyLooked, willOnlyLook } from "./steps/looks.ts";

// The timeline keeps an index of every file in a worktree (scan/), with its content (store/). Before a call that can
// write, the index is brought up to date and the call is opened; whatever is then found to differ is logged as that
// call's step, until it ends (steps/). Other features ask what changed through api.ts (read/), and undo/ takes a step back.

const calls = lazy(() => import("./steps/calls.ts"));
const quietEnd = lazy(() => import("./steps/quiet-end.ts"));
const checkpoints = lazy(() => import("./checkpoint.ts"));

type Context = BaseContext & FeatureExtras;

/** Above the time that a call waits for its files to be saved. */
const deadlineMs = 45_000;

const seams = ["UserPromptSubmit", "Stop", "StopFailure", "Interrupt", "SessionEnd"] as const;

const needing = (wanted: unknown, ...events: Need["event"][]): Need[] =>
  wanted ? events.map((event) => ({ event, deadlineMs })) : [];

const isRecorded = (context: Context): boolean => isOn(context) && context.session.id !== probeSession;

async function cutShort(context: Context): Promise<void> {
  if (isRecorded(context)) await (await calls()).endTurn(context, true);
}

/** The ends that are recorded once the host has its answer. */
const putOff = resident("timeline.put-off", () => new WeakMap<Call, Ended>());

const endCall = (context: Context & { call: Call }, ended: Ended): Promise<Told> =>
  onceMoreIfDamaged(async () => (await calls()).endCall(context, ended));

async function afterCall(context: AfterContext): Promise<Told> {
  if (!(await onceMoreIfDamaged(async () => (await quietEnd()).endsQuietly(context))))
    return endCall(context, context.ended);
  putOff().set(context.call, context.ended);
  return [];
}

function endIfPutOff(context: Context & { call: Call }): Promise<unknown> | undefined {
  const ended = putOff().get(context.call);
  return ended && endCall(context, ended);
}

/** Closes calls. It runs before the features that read what they changed. */
export default defineFeature({
  name: "timeline",
  deadlineMs,
  needs: (policy) => (isOn(policy) ? [...needing(true, "SessionStart", ...seams), ...callEnds(deadlineMs)] : []),
  on: {
    // Compaction can come in the middle of a turn, and starts nothing.
    SessionStart: async (context) =>
      isRecorded(context) && context.event.source !== "compact" ? (await calls()).beginTurn(context, false) : [],
    UserPromptSubmit: async (context) => (isRecorded(context) ? (await calls()).beginTurn(context, true) : []),
    async Stop(context) {
      const told = isRecorded(context)
        ? await (await calls()).endTurn(context, context.event.background_tasks?.length !== 0)
        : [];
      // A word to the model would keep the turn going.
      return told.filter(({ kind }) => kind === "tellUser");
    },
    SubagentStop: (context) => (context.session.agent ? cutShort(context) : undefined),
    async TaskCompleted(context) {
      if (isRecorded(context)) await (await calls()).closeEarlierCalls(context);
    },
    StopFailure: cutShort,
    Interrupt: cutShort,
    async SessionEnd(context) {
      if (isRecorded(context)) await (await calls()).endSession(context);
    },
  },
  after: (context) =>
    isRecorded(context) && !onlyLooked(context.session.id, context.call) ? afterCall(context) : undefined,
  watch: { PostToolUse: endIfPutOff, PostToolUseFailure: endIfPutOff },
  stateFiles: [
    {
      path: "timeline",
      holds: "Every version of the files that agents work on, and who changed them",
      keep: { own: "14 days of use, and 2 GiB of earlier versions" },
      erase: false,
    },
    { path: "snapshots", holds: "Snapshots of format 1", keep: { own: "Until they are migrated" }, erase: false },
    { path: "turns", holds: "Open turns of format 1", keep: { days: 14, folders: true }, erase: false },
  ],
  periodic: [
    { name: "timeline", everyMs: 60_000, run: async (dirs) => (await import("./upkeep.ts")).pruneIfDue(dirs) },
  ],
  health: async (workspace) => (await import("./health.ts")).health(workspace),
});

type BeforeAnswers = Answer<"deny" | "ask" | "tellUser" | "tellModel">[];

async function saveAndOpen(context: BeforeCall): Promise<BeforeAnswers> {
  const since = performance.now();
  try {
    return await onceMoreIfDamaged(async () => (await calls()).beginCall(context, since));
  } catch (error) {
    const { answersWhenUnsaved } = await import("./steps/unsaved.ts");
    const answers = await answersWhenUnsaved(context, messageOf(error), since);
    if (!answers.length) throw error;
    logError(context.dirs, "timeline", error);
    return answers;
  }
}

async function beforeCall(context: BeforeCall): Promise<BeforeAnswers> {
  if (!isRecorded(context) || context.outcome.verdict === "deny" || context.outcome.verdict === "defer") return [];
  if (!willOnlyLook(context.session.id, context.call)) return saveAndOpen(context);
  // A hook's own process would have to load SQLite, only to find nothing.
  return context.resident ? (await calls()).closeEarlierCalls(context) : [];
}

/** Opens calls. It runs after approvals, so that what is saved is what is there when a held call is let go. */
export const savesBeforeCalls = defineFeature({
  name: "save",
  deadlineMs,
  needs: (policy) => needing(isOn(policy), "PreToolUse", "PreSkillShellCommand"),
  settle: {
    PreToolUse: beforeCall,
    PreSkillShellCommand: async (context) =>
      (await beforeCall(context)).filter((given) => given.kind === "tellUser" || given.kind === "deny"),
  },
});

const mark = (context: Context, next: boolean): Promise<Answer<"tellUser">[]> | [] =>
  context.config.checkpoint && isRecorded(context) && isFollowed(context)
    ? checkpoints().then(({ checkpoint }) => checkpoint(context, next))
    : [];

const markEnd = async (context: Context): Promise<void> => void (await mark(context, false));

/** Lists each turn that changed files as two snapshots. */
export const checkpoint = defineFeature({
  name: "checkpoint",
  needs: ({ config }) => needing(config.checkpoint, ...seams),
  // A prompt or a stop that is refused starts or ends no turn.
  settle: {
    UserPromptSubmit: (context) => mark(context, true),
    Stop: (context) => mark(context, false),
    StopFailure: markEnd,
    Interrupt: markEnd,
    SessionEnd: markEnd,
  },
  watch: {
    // No Stop follows a batch that ends the turn, and that is a turn to take back.
    PostToolBatch: (context) =>
      (context.outcome.verdict === "block" || answersOf(context.outcome, "endTurn").length > 0) && markEnd(context),
  },
});
