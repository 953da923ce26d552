import type { Answer, AnswerKind } from "../contract/answers.ts";
import type { HookEvent } from "../contract/events.ts";
import { matchedValue } from "../contract/matcher.ts";
import { strictest } from "../contract/outcome.ts";
import { canGive, type Effect, events, type Reader } from "../contract/table.ts";
import { titleOf } from "./label.ts";
import type { Reading } from "./reading.ts";
import type { Result } from "./result.ts";
import { outputFits } from "./tools.ts";

export interface LabelledReading extends Reading {
  label: string;
}

type Labelled<K extends AnswerKind = AnswerKind> = Answer<K> & { label: string };

/** A result in the making. `said` is in the order in which the hooks finished. */
interface Merge {
  event: HookEvent;
  said: LabelledReading[];
  result: Result;
  /** Applies the host's cap on context. */
  cap(text: string): string;
}

const endsTurn = ({ kind }: Answer): boolean => kind === "endTurn";

const readerLists = { model: "toModel", modelLater: "toModelLater", user: "toUser" } as const;

function tell({ result }: Merge, readers: readonly Reader[] | undefined, text: string): void {
  for (const reader of text ? (readers ?? []) : []) result[readerLists[reader]].push(text);
}

function apply(merge: Merge, effect: Effect | undefined, text = ""): void {
  if (!effect) return;
  const { result } = merge;
  result.blocked ||= effect.prevents === true;
  result.endsTurn ||= effect.endsTurn === true;
  if (!result.effects.includes(effect.does)) result.effects.push(effect.does);
  tell(merge, effect.readers, text);
}

const given = <K extends AnswerKind>({ event, said }: Merge, kind: K): Labelled<K>[] =>
  canGive(event.hook_event_name, kind)
    ? said.flatMap(({ answers, label }) =>
        answers.flatMap((answer) => (answer.kind === kind ? ({ ...answer, label } as unknown as Labelled<K>) : [])),
      )
    : [];

/** The answer that wins by the clock. The result says so if another could have. */
function pickByFinishTime<T extends object>(
  { result }: Merge,
  rivals: T[],
  winner: "first" | "last",
  what: string,
): T | undefined {
  const distinct = new Set(rivals.map((rival) => JSON.stringify({ ...rival, label: undefined })));
  if (distinct.size > 1)
    result.races.push(`${rivals.length} hooks gave ${what}: the one that finishes ${winner} wins.`);
  return rivals.at(winner === "first" ? 0 : -1);
}

function refusalText(event: HookEvent, { reason, label }: Labelled<"deny" | "block">): string {
  const name = event.hook_event_name;
  if (name === "PreToolUse" || name === "PreSkillShellCommand") return `${titleOf(event)} hook error: ${reason}`;
  if (name.startsWith("PostToolUse"))
    return `${titleOf(event)} hook blocking error from command: "${label}": ${reason}`;
  if (name.startsWith("UserPrompt")) return `${name} operation blocked by hook:\n${reason}`;
  return events[name].can.block?.readers?.includes("model")
    ? `${name.replace("Subagent", "")} hook feedback:\n${reason}`
    : reason;
}

/** The first hook to decide answers the prompt, and the host reads no other. */
function mergePermission(merge: Merge): void {
  const deciding = merge.said.filter(({ answers }) => strictest(answers));
  const decisions = deciding.flatMap(({ answers }) => answers.slice(0, 1)) as Answer<"allow" | "deny">[];
  const decision = pickByFinishTime(merge, decisions, "first", "a decision");
  if (!decision) return;
  merge.result.verdict = decision.kind;
  const answers = deciding[0]?.answers ?? [];
  // A refusal that interrupts reads to the model as the person's own.
  const reason = answers.some(endsTurn) ? "The user doesn't want to proceed with this tool use." : decision.reason;
  apply(merge, events.PermissionRequest.can[decision.kind], reason);
  for (const answer of answers) {
    if (answer.kind === "rewrite") merge.result.updatedInput = answer.input;
    if (answer.kind === "endTurn")
      apply(merge, { does: "The turn ends", readers: ["user"], endsTurn: true }, answer.reason);
  }
}

/** An ask and a defer take effect later, in the permission flow. */
function mergeVerdict(merge: Merge): void {
  const { event, result } = merge;
  const { can } = events[event.hook_event_name];
  result.verdict = strictest(merge.said.flatMap(({ answers }) => answers.filter(({ kind }) => kind in can)));
  const denial = pickByFinishTime(merge, given(merge, "deny"), "last", "a reason to refuse");
  if (denial) apply(merge, can.deny, refusalText(event, denial));
  for (const refusal of given(merge, "block")) apply(merge, can.block, refusalText(event, refusal));
}

function mergeOutput(merge: Merge): void {
  const { event, result } = merge;
  if (event.hook_event_name !== "PostToolUse") return;
  const replacement = pickByFinishTime(merge, given(merge, "replaceOutput"), "last", "a new output");
  if (replacement && outputFits(event.tool_name, replacement.output)) {
    result.updatedOutput = replacement.output;
    apply(merge, events.PostToolUse.can.replaceOutput);
  } else if (replacement) {
    apply(merge, { does: `The new output lacks the shape of ${event.tool_name}'s own, and is ignored` });
  }
}

function mergeValues(merge: Merge): void {
  const { result, event } = merge;
  const { can } = events[event.hook_event_name];
  const last = <K extends AnswerKind>(kind: K, what: string): Answer<K> | undefined => {
    const answer = pickByFinishTime(merge, given(merge, kind), "last", what);
    if (answer) apply(merge, can[kind]);
    return answer;
  };
  if (!result.blocked) result.updatedInput = last("rewrite", "a new input")?.input;
  result.displayContent = last("display", "a text to show")?.text;
  tell(merge, ["user"], result.displayContent ?? "");
  const response = result.blocked ? { action: "decline" as const, content: undefined } : last("respond", "a response");
  if (can.respond && response) result.response = { action: response.action, content: response.content };
  result.blocked ||= result.response?.action === "decline";
  if (can.watchPaths) result.watchPaths = given(merge, "watchPaths").flatMap(({ paths }) => paths);
  result.worktreePath = last("worktree", "a folder")?.path;
}

function mergeTexts(merge: Merge): void {
  const { event, said, cap } = merge;
  const name = event.hook_event_name;
  const { can, stdout } = events[name];
  for (const { text } of given(merge, "tellModel"))
    apply(merge, can.tellModel, `${titleOf(event)} hook additional context: ${cap(text)}`);
  for (const { text } of given(merge, "tellUser")) apply(merge, can.tellUser, text);
  for (const { text, failure, label, answers } of said) {
    const source = name === "SessionStart" ? `:${matchedValue(event)}` : "";
    if (text && stdout === "context") apply(merge, can.tellModel, `${name}${source} hook success: ${cap(text)}`);
    if (text && stdout === "echo") tell(merge, ["user", "modelLater"], text);
    if (text && stdout === "summaryPrompt" && !merge.result.blocked)
      apply(merge, { does: "It is added to the summary prompt", readers: ["model"] }, text);
    if (text && stdout === "path") merge.result.worktreePath ??= text.split("\n").at(-1)?.trim();
    if (failure && !answers.length && can.tellUser)
      tell(merge, ["user"], `${titleOf(event)} hook error: [${label}]: ${failure}`);
    // Nothing stops on these, but the person is shown the objection.
    for (const answer of name === "SessionStart" || name === "SessionEnd" ? answers : [])
      if (answer.kind === "block") tell(merge, ["user"], `${name} hook error: ${answer.reason}`);
  }
}

const withoutFeedback = (reading: LabelledReading): LabelledReading => ({
  ...reading,
  answers: reading.answers.filter(({ kind }) => kind !== "block" && kind !== "tellModel"),
});

/** After a call, the host reads no further than the first hook that ends the turn, and drops that hook's feedback. */
function cutAtEnding(merge: Merge): void {
  const at = merge.said.findIndex(({ answers }) => answers.some(endsTurn));
  const ending = merge.said[at];
  if (!ending) return;
  if (merge.said.length > 1) merge.result.races.push("A hook ends the turn: those that finish after it are not read.");
  merge.said = [...merge.said.slice(0, at), withoutFeedback(ending)];
}

/** A batch is stopped for one reason: that of the first hook to give one, whose `stopReason` comes before its block. */
function keepFirstReason(merge: Merge): void {
  const stops = (answer: Answer): answer is Answer<"block" | "endTurn"> => answer.kind === "block" || endsTurn(answer);
  const reasons = merge.said.flatMap(({ answers }) => answers.filter(stops).findLast(({ reason }) => reason) ?? []);
  const first = pickByFinishTime(merge, reasons, "first", "a reason to stop");
  merge.said = merge.said.map((reading) => ({
    ...reading,
    answers: reading.answers.map((answer) => (stops(answer) && answer !== first ? { ...answer, reason: "" } : answer)),
  }));
}

/** The host's merge of what the hooks of one event said. */
export function mergeAnswers(event: HookEvent, said: LabelledReading[], result: Result, cap: Merge["cap"]): void {
  const merge = { event, said, result, cap };
  const { can, sendsBack } = events[event.hook_event_name];
  if (event.hook_event_name === "PermissionRequest") {
    mergePermission(merge);
    return;
  }
  if (event.hook_event_name === "PostToolUse") cutAtEnding(merge);
  if (event.hook_event_name === "PostToolBatch") keepFirstReason(merge);
  const endings = given(merge, "endTurn");
  // An agent that is told to end is not sent back to work.
  if (sendsBack && endings.length) merge.said = said.map(withoutFeedback);
  mergeVerdict(merge);
  mergeOutput(merge);
  mergeValues(merge);
  mergeTexts(merge);
  const reasons = endings.map(({ reason }) => reason).filter(Boolean);
  if (endings.length) apply(merge, can.endTurn);
  tell(merge, can.endTurn?.readers, reasons.at(-1) ?? "");
}
