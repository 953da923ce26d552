import {
  type Answer,
  allow,
  block,
  deny,
  display,
  endTurn,
  replaceOutput,
  respond,
  rewrite,
  tellModel,
  tellUser,
  watchPaths,
  worktree,
} from "../contract/answers.ts";
import type { EventName, HookEvent } from "../contract/events.ts";
import { canGive, events } from "../contract/table.ts";
import { labelOf } from "./label.ts";
import { announcesAsync } from "./late.ts";
import { type HookOutput, readStdout, type Stdout, topFields } from "./output.ts";
import type { ConfiguredHook, Handler, HandlerResult } from "./types.ts";

/** What the host understands a handler to have said. Some of it may have no effect on this event. */
export interface Reading {
  answers: Answer[];
  /** Plain text on stdout. */
  text?: string;
  /** Why the handler counts as failed. */
  failure?: string;
}

const refusal = (event: EventName, reason: string): Answer => (canGive(event, "deny") ? deny(reason) : block(reason));
const refuses = (answers: Answer[]): boolean => answers.some(({ kind }) => kind === "deny" || kind === "block");

function permissionAnswers(decision: NonNullable<HookOutput["hookSpecificOutput"]>["decision"]): Answer[] {
  if (!decision) return [];
  if (decision.behavior === "allow")
    return [allow(""), ...(decision.updatedInput ? [rewrite(decision.updatedInput)] : [])];
  const message = decision.message || "Permission denied by hook";
  return [deny(message), ...(decision.interrupt ? [endTurn(message)] : [])];
}

function verdictOf(event: EventName, { decision, reason, hookSpecificOutput: own }: HookOutput): Answer | undefined {
  const decides = canGive(event, "deny") || event === "PreModelSwitch";
  const given = decides ? own?.permissionDecision : undefined;
  if (given === "deny") return refusal(event, own?.permissionDecisionReason || reason || "Blocked by hook");
  if (decision === "block") return refusal(event, reason || "Blocked by hook");
  // Only before a tool call can the host wait for a person, or take another input.
  const cannotWait = given === "ask" || given === "defer" || (event === "PreSkillShellCommand" && own?.updatedInput);
  if (event !== "PreToolUse" && cannotWait)
    return refusal(event, own?.permissionDecisionReason || "The hook asked for something that this event cannot do");
  if (given) return { kind: given, reason: own?.permissionDecisionReason ?? "" };
  return decision === "approve" ? allow(reason ?? "") : undefined;
}

function answersIn(event: HookEvent, output: HookOutput): Answer[] {
  const name = event.hook_event_name;
  const own = output.hookSpecificOutput;
  if (announcesAsync(output)) return [];
  if (name === "PermissionRequest") return permissionAnswers(own?.decision);
  const isMcp = "tool_name" in event && event.tool_name.startsWith("mcp__");
  const replacement = own?.updatedToolOutput ?? (isMcp ? own?.updatedMCPToolOutput : undefined);
  const takes = (kind: Answer["kind"]) => (canGive(name, kind) ? own : undefined);
  const answers = [
    verdictOf(name, output),
    output.continue === false && endTurn(output.stopReason ?? ""),
    output.systemMessage && tellUser(output.systemMessage),
    typeof own?.additionalContext === "string" && own.additionalContext && tellModel(own.additionalContext),
    name === "SessionStart" && own?.initialUserMessage && tellModel(own.initialUserMessage),
    own?.updatedInput && takes("rewrite") && rewrite(own.updatedInput),
    replacement !== undefined && replaceOutput(replacement),
    own?.action && takes("respond") && respond(own.action, own.content),
    own?.displayContent !== undefined && takes("display") && display(own.displayContent),
    own?.watchPaths && takes("watchPaths") && watchPaths(own.watchPaths),
    own?.worktreePath && takes("worktree") && worktree(own.worktreePath),
  ];
  return answers.filter((answer): answer is Answer => Boolean(answer));
}

function blocksOnFailure(event: EventName, handler: Handler): boolean {
  if (handler.type === "prompt" || handler.type === "agent" || events[event].sendsBack) return false;
  if (handler.type === "command" && handler.asyncRewake) return false;
  return "onFailure" in handler && (handler.onFailure ?? "continue") !== "continue";
}

/** So that a deleted script cannot keep an agent working for ever. A test log that names a missing file trips it too. */
function looksLikeMissingScript({ event, source }: ConfiguredHook, { stdout, stderr }: HandlerResult): boolean {
  const forgiving = events[event].sendsBack || (event === "UserPromptSubmit" && source.plugin);
  return Boolean(forgiving) && !stdout.trim() && /no such file|can't open/i.test(stderr);
}

function faultIn(stdout: Stdout): string | undefined {
  if (!("fault" in stdout)) return undefined;
  const quoted = stdout.written ? ` The hook's output was: ${JSON.stringify(stdout.written)}` : "";
  return `Hook JSON output validation failed: ${stdout.fault}${quoted}`;
}

/** Under `onFailure: "block"`, an MCP tool must answer with hook JSON or with nothing. */
function isNoAnswer(event: EventName, stdout: Stdout): boolean {
  if (stdout.kind === "text")
    return stdout.text !== "" && !["summaryPrompt", "path"].includes(events[event].stdout ?? "");
  const keys = stdout.kind === "json" ? Object.keys(stdout.output) : [];
  return keys.length > 0 && !keys.some((key) => key !== "reason" && key in topFields);
}

/** An answer that names another event is dropped, unless it blocks at the top level: then that level stands. */
const salvaged = (stdout: Stdout): Stdout =>
  stdout.kind === "wrong-event" && stdout.written?.decision === "block"
    ? { kind: "json", output: { ...stdout.written, hookSpecificOutput: undefined } }
    : stdout;

/** `continue: false` outlasts a failing exit code, even in an answer that names another event. */
function endingIn(event: HookEvent, stdout: Stdout): Answer[] {
  if (stdout.kind === "text") return [];
  const output = stdout.kind === "json" ? stdout.output : stdout.written;
  return answersIn(event, { ...output, hookSpecificOutput: undefined }).filter(({ kind }) => kind === "endTurn");
}

/** Reads a finished handler's exit code and output as the host does. */
export function readResult(hook: ConfiguredHook, event: HookEvent, result: HandlerResult): Reading {
  const { handler, event: name } = hook;
  const label = labelOf(handler);
  const strict = blocksOnFailure(name, handler);
  const failed = (how: string, detail = ""): Reading => {
    const reason = `[${label}]: ${how}; blocking because onFailure is "block"${detail && `\n${detail}`}`;
    return { answers: strict ? [refusal(name, reason)] : [], failure: detail || how };
  };
  if (result.timedOut && name === "PreModelSwitch")
    return { answers: [block(`[${label}] did not respond before its timeout`)], failure: "timed out" };
  if (result.timedOut) return failed("timed out");

  const stdout = salvaged(readStdout(name, result.stdout));
  const answers = stdout.kind === "json" ? answersIn(event, stdout.output) : [];
  // A wrong event name cancels even exit 2, except before a call.
  if (result.code === 2 && (stdout.kind !== "wrong-event" || canGive(name, "deny"))) {
    if (looksLikeMissingScript(hook, result))
      return { answers, failure: `Exit 2 is taken for a missing script, and blocks nothing: ${result.stderr.trim()}` };
    if (refuses(answers) || name === "PermissionRequest") return { answers };
    const cause = stdout.kind === "wrong-event" ? "blocked (exit 2); its output could not be processed" : result.stderr;
    const others = answers.filter(({ kind }) => !["allow", "ask", "defer"].includes(kind));
    return { answers: [refusal(name, `[${label}]: ${cause || "No stderr output"}`), ...others] };
  }

  // Under `onFailure: "block"`, a failing exit code is reported before a wrong event name.
  const exitFails = result.code !== 0 && result.code !== 2 && stdout.kind !== "invalid";
  if (exitFails && (stdout.kind === "text" || (strict && !refuses(answers)))) {
    const reading = failed("failed", result.stderr.trim() || "No stderr output");
    return { ...reading, answers: [...reading.answers, ...endingIn(event, stdout)] };
  }
  const fault = faultIn(stdout);
  const showsStderr = stdout.kind === "invalid" && result.code !== 0;
  if (fault) return failed("failed", showsStderr ? `${fault}\n${result.stderr}`.trim() : fault);
  if (strict && handler.type === "mcp_tool" && isNoAnswer(name, stdout))
    return failed("failed", "The tool's answer is not a hook's JSON output.");
  // These events take all of stdout as text, JSON too.
  const verbatim = ["summaryPrompt", "echo"].includes(events[name].stdout ?? "");
  return { answers, text: (verbatim || stdout.kind === "text" ? result.stdout.trim() : "") || undefined };
}
