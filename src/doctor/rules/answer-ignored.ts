import type { EventName } from "../../contract/events.ts";
import { canGive, events } from "../../contract/table.ts";
import { specificFields } from "../../engine/output.ts";
import { hasHole } from "../code/holes.ts";
import { answering, beforeBash, denial } from "../examples.ts";
import { answersOf, type PrintedAnswer, printsOf, quote } from "../questions.ts";
import { defineRule } from "../rule.ts";

const nested = /^(permissionDecision(Reason)?|additionalContext|updatedInput|updatedToolOutput)$/;
const madeUp =
  /^(block(ed)?|deny|allow|approved?|feedback|message|context|error|warning|action|behavior|permission|ok|additional_context|system_message)$/;

function whyIgnored({ answer, specific }: PrintedAnswer, event: EventName): [message: string, fix: string] | undefined {
  const known = specificFields(event);
  const keys = Object.keys(answer).filter((key) => !(key in specific));
  const misplaced = keys.find((key) => nested.test(key) && answer[key] !== "allow");
  const saysSomething = ["decision", "systemMessage", "hookSpecificOutput"].some((key) => key in answer);
  if (misplaced && !("hookSpecificOutput" in answer) && answer.decision !== "block")
    return [
      `"${misplaced}" is ignored at the top level of an answer`,
      misplaced in known
        ? `Put it inside "hookSpecificOutput", beside "hookEventName": "${event}".`
        : `${event} has no such field: see docs/events.md.`,
    ];
  const invented = keys.find(
    (key) => madeUp.test(key) && answer[key] !== false && !(/^(allow|approved?|ok)$/.test(key) && answer[key] === true),
  );
  if (invented && !saysSomething && answer.continue !== false)
    return [
      `The host knows no ${quote(invented)} field`,
      'Use "decision": "block" with a "reason", "additionalContext" inside "hookSpecificOutput", or "systemMessage".',
    ];
  const foreign =
    specific.hookEventName === event &&
    Object.keys(known).length > 0 &&
    Object.keys(specific).find(
      (key) =>
        /^(decision|permissionDecision|additionalContext|updatedInput|systemMessage)$/.test(key) &&
        !(key in known) &&
        !(key in answer),
    );
  if (foreign)
    return [
      `${event} ignores "${foreign}" inside "hookSpecificOutput"`,
      `There it reads only ${Object.keys(known).join(", ")}.`,
    ];
  if (
    specific.additionalContext &&
    event !== "PreCompact" &&
    "additionalContext" in known &&
    !canGive(event, "tellModel")
  )
    return [`On ${event}, "additionalContext" never reaches the model`, "Send it on SessionStart or UserPromptSubmit."];
  if (answer.continue === false && !canGive(event, "endTurn"))
    return [`${event} ignores "continue": false`, "End the turn from an event that can, such as UserPromptSubmit."];
  if (answer.reason && !answer.decision && !saysSomething && answer.continue !== false)
    return [
      'Without "decision": "block", the host ignores "reason"',
      'Add the decision, or use "systemMessage" or "additionalContext".',
    ];
  return undefined;
}

export default defineRule({
  id: "answer-ignored",
  severity: "error",
  summary: "The hook prints a field that the host ignores there",
  faulty: beforeBash(answering({ permissionDecision: "deny" })),
  fixed: beforeBash(answering(denial)),
  *hook(hook) {
    const { event } = hook;
    if (!event || events[event].stdout === "summaryPrompt") return;
    for (const said of answersOf(hook)) {
      const [message, fix] = whyIgnored(said, event) ?? [];
      if (message && fix)
        return yield { at: said.place, message: `${message}, so it has no effect and nobody reads it.`, fix };
      if (
        typeof said.specific.updatedToolOutput === "string" &&
        !hasHole(said.specific.updatedToolOutput) &&
        hook.matcher === "Bash"
      )
        yield {
          at: said.place,
          message: 'A string in "updatedToolOutput" is ignored for Bash, so the model reads the original output.',
          fix: "Give an object with stdout, stderr and interrupted.",
        };
    }
    const astray = printsOf(hook).find(
      ({ stream, answer, exitAfter }) =>
        stream === "stderr" && exitAfter === 0 && answer && ("decision" in answer || "hookSpecificOutput" in answer),
    );
    if (astray)
      yield {
        at: astray.place,
        message: "This answer goes to stderr, where the host does not look for one.",
        fix: "Print it to stdout.",
      };
  },
});
