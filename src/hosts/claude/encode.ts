import { deny } from "../../contract/answers.ts";
import type { EventName } from "../../contract/events.ts";
import { answersOf, type Outcome, reasonOf, textFor } from "../../contract/outcome.ts";
import { isEnd } from "../ending.ts";
import type { Incoming } from "../host.ts";
import { fit, isEmpty } from "../translate.ts";

function decisionFields(outcome: Outcome, event: EventName): object {
  const { verdict } = outcome;
  const reason = fit(reasonOf(outcome));
  if (event === "PreToolUse") return { permissionDecision: verdict, permissionDecisionReason: reason };
  if (event !== "PermissionRequest" || !verdict) return {};
  return { decision: { behavior: verdict, message: verdict === "deny" ? reason : undefined } };
}

function refusal(outcome: Outcome): Outcome {
  const reason = `${reasonOf(outcome)}\nThis needs the user's approval, which this version of Claude Code cannot ask for in auto mode.`;
  return { ...outcome, verdict: "deny", answers: [...outcome.answers, { ...deny(reason), hook: "runtime" }] };
}

/** The hook JSON that says an outcome, or undefined where there is nothing to say. */
function answerJson(outcome: Outcome, event: EventName, replacement?: unknown): Record<string, unknown> | undefined {
  const response = answersOf(outcome, "respond").at(-1);
  const watched = answersOf(outcome, "watchPaths").flatMap(({ paths }) => paths);
  const specific = {
    ...decisionFields(outcome, event),
    additionalContext: fit(textFor(outcome, "tellModel")),
    updatedInput: answersOf(outcome, "rewrite").at(-1)?.input,
    updatedToolOutput: replacement ?? answersOf(outcome, "replaceOutput").at(-1)?.output,
    displayContent: answersOf(outcome, "display").at(-1)?.text,
    watchPaths: watched.length ? watched : undefined,
    action: response?.action,
    content: response?.content,
  };
  const blocks = outcome.verdict === "block" || (event === "PreSkillShellCommand" && outcome.verdict === "deny");
  const ends = answersOf(outcome, "endTurn").map(({ reason }) => reason);
  const answer = {
    ...(blocks && { decision: "block", reason: fit(reasonOf(outcome)) ?? "Refused by a hook." }),
    ...(ends.length > 0 && { continue: false, stopReason: fit(ends.join("\n")) }),
    systemMessage: fit(textFor(outcome, "tellUser")),
    hookSpecificOutput: isEmpty(specific) ? undefined : { hookEventName: event, ...specific },
  };
  return isEmpty(answer) ? undefined : answer;
}

export function encode(given: Outcome, { event, output, session }: Incoming): string {
  if (!given.answers.length && output?.replacement === undefined) return "";
  const outcome = given.verdict === "ask" && !session.canAsk ? refusal(given) : given;
  if (event.hook_event_name === "WorktreeCreate") return answersOf(outcome, "worktree").at(-1)?.path ?? "";
  const answer = answerJson(outcome, event.hook_event_name, isEnd(event) ? output?.replacement : undefined);
  return answer ? JSON.stringify(answer) : "";
}
