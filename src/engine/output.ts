import type { AnswerKind } from "../contract/answers.ts";
import type { EventName } from "../contract/events.ts";
import { events, isEventName } from "../contract/table.ts";
import { attempt, messageOf } from "../lib/errors.ts";
import { isRecord } from "../lib/text/text.ts";
import { anything, flag, invalidFields, object, oneOf, required, type Shape, text, texts } from "./shape.ts";

/** The JSON that a hook answers with. */
export interface HookOutput {
  continue?: boolean;
  stopReason?: string;
  decision?: "approve" | "block";
  reason?: string;
  systemMessage?: string;
  hookSpecificOutput?: {
    hookEventName: EventName;
    permissionDecision?: "allow" | "deny" | "ask" | "defer";
    permissionDecisionReason?: string;
    decision?: { behavior: "allow" | "deny"; message?: string; interrupt?: boolean; updatedInput?: Input };
    additionalContext?: string;
    initialUserMessage?: string;
    updatedInput?: Input;
    updatedToolOutput?: unknown;
    updatedMCPToolOutput?: unknown;
    action?: "accept" | "decline" | "cancel";
    content?: Input;
    displayContent?: string;
    watchPaths?: string[];
    worktreePath?: string;
  };
}

type Input = Record<string, unknown>;

export const topFields: Record<string, Shape> = {
  continue: flag,
  suppressOutput: flag,
  stopReason: text,
  decision: oneOf("approve", "block"),
  reason: text,
  systemMessage: text,
  terminalSequence: text,
  hookSpecificOutput: object,
};

const decisionFields = { behavior: required(oneOf("allow", "deny")) };
const behaviorFields = { allow: { updatedInput: object }, deny: { message: text, interrupt: flag } };

const permissionAnswer: Shape = {
  expected: 'an object with a "behavior" of "allow" or "deny"',
  fits: (value) =>
    isRecord(value) &&
    !invalidFields(value, decisionFields).length &&
    !invalidFields(value, behaviorFields[value.behavior as "allow" | "deny"]).length,
};

const specificShapes: Record<string, Shape> = {
  permissionDecision: oneOf("allow", "deny", "ask", "defer"),
  decision: required(permissionAnswer),
  updatedInput: object,
  updatedToolOutput: anything,
  updatedMCPToolOutput: anything,
  action: oneOf("accept", "decline", "cancel"),
  content: object,
  watchPaths: texts,
  worktreePath: required(text),
  retry: flag,
  reloadSkills: flag,
  suppressOriginalPrompt: flag,
};

const fieldsOfAnswers: { [K in AnswerKind]?: string[] } = {
  deny: ["permissionDecision", "permissionDecisionReason"],
  tellModel: ["additionalContext"],
  rewrite: ["updatedInput"],
  replaceOutput: ["updatedToolOutput"],
  respond: ["action", "content"],
  display: ["displayContent"],
  watchPaths: ["watchPaths"],
  worktree: ["worktreePath"],
};

/** The fields that `hookSpecificOutput` may hold on an event. With none, it must be left out. */
export function specificFields(event: EventName): Record<string, Shape> {
  const { can, accepts = [] } = events[event];
  const answering = Object.keys(can).flatMap((kind) => fieldsOfAnswers[kind as AnswerKind] ?? []);
  const names = event === "PermissionRequest" ? ["decision"] : [...answering, ...accepts];
  return Object.fromEntries(names.map((name) => [name, specificShapes[name] ?? text]));
}

function schemaFault(output: Input): string | undefined {
  const [top] = invalidFields(output, topFields);
  const specific = output.hookSpecificOutput;
  if (top || !isRecord(specific)) return top?.message;
  const named = specific.hookEventName;
  if (!isEventName(named)) return '"hookSpecificOutput" must name its event in "hookEventName".';
  const fields = specificFields(named);
  return Object.keys(fields).length
    ? invalidFields(specific, fields)[0]?.message
    : `${named} takes no "hookSpecificOutput".`;
}

export type Stdout =
  | { kind: "text"; text: string }
  | { kind: "json"; output: HookOutput }
  /** The host drops the whole answer. `written` is what it quotes of the answer, where that was JSON. */
  | { kind: "invalid" | "wrong-event"; fault: string; written?: Input };

const pick = (value: Input, fields: object): Input =>
  Object.fromEntries(Object.entries(value).filter(([key]) => Object.hasOwn(fields, key)));

/** A valid answer without the fields that the event which it names does not take. */
function knownFields(output: HookOutput, named: EventName): Input {
  const own = pick({ ...output.hookSpecificOutput }, specificFields(named));
  if (isRecord(own.decision)) {
    const behavior = own.decision.behavior as "allow" | "deny";
    own.decision = pick(own.decision, { ...decisionFields, ...behaviorFields[behavior] });
  }
  return { ...pick({ ...output }, topFields), hookSpecificOutput: { hookEventName: named, ...own } };
}

/** Checks a parsed answer as the host does. */
export function checkOutput(event: EventName, written: Input): Stdout {
  const fault = schemaFault(written);
  if (fault) return { kind: "invalid", fault, written };
  const output: HookOutput = written;
  const named = output.hookSpecificOutput?.hookEventName ?? event;
  if (named === event) return { kind: "json", output };
  const misnamed = `"hookEventName" must be "${event}", not "${named}".`;
  return { kind: "wrong-event", fault: misnamed, written: knownFields(output, named) };
}

/** JSON lines that hold no valid answer are a log, and the host takes them as text. */
const isJsonLog = (stdout: string): boolean =>
  stdout.split(/\s*\n\s*/).every((line) => {
    const value: unknown = attempt(() => JSON.parse(line));
    const isAnswer = isRecord(value) && !schemaFault(value) && Object.keys(value).some((key) => key in topFields);
    return value !== undefined && !isAnswer;
  });

/** How the host reads what a hook printed. */
export function readStdout(event: EventName, stdout: string): Stdout {
  const trimmed = stdout.trim();
  if (!trimmed.startsWith("{") || !trimmed.endsWith("}")) return { kind: "text", text: trimmed };
  try {
    return checkOutput(event, JSON.parse(trimmed));
  } catch (error) {
    if (isJsonLog(trimmed)) return { kind: "text", text: trimmed };
    return { kind: "invalid", fault: `It is not valid JSON: ${messageOf(error)}` };
  }
}
