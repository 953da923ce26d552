import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { matcherMatches, parseMatcher, takesCondition } from "../contract/matcher.ts";
import { events } from "../contract/table.ts";
import { labelOf } from "../engine/label.ts";
import { timeoutOf } from "../engine/launch.ts";
import type { Result, Step } from "../engine/result.ts";
import { identityOf } from "../engine/select.ts";
import { type LoadedHook, loadSettings, type Settings } from "../engine/settings.ts";
import { simulate, withoutLiveSession } from "../engine/simulate.ts";
import { formatPath } from "../engine/validate.ts";
import type { Env } from "../lib/dirs.ts";
import { formatDuration } from "../lib/text/duration.ts";
import { clip, oneLine } from "../lib/text/text.ts";
import type { PartialEvent } from "../sdk/builders.ts";
import { type Finding, positionOf } from "./lint.ts";
import type { HookFile, Surroundings } from "./model.ts";
import { matcherValues } from "./payload.ts";

const longestSeconds = 30;

export interface Trial {
  settings: Settings;
  hooks: LoadedHook[];
}

/** The hooks to try: each of Claude Code's once, but none that calls a model or makes and removes worktrees. */
export function planTrial(root: string, { env, isOwn }: Surroundings): Trial {
  const settings = loadSettings({ projectDir: root, env });
  const fit = settings.hooks.filter(
    ({ off, handler, event }) =>
      !off && !isOwn(handler) && !/prompt|agent/.test(handler.type) && !events[event].replacesHost,
  );
  return {
    settings,
    hooks: [...new Map(fit.map((hook) => [`${hook.event}${hook.matcher}${identityOf(hook)}`, hook])).values()],
  };
}

function sampleFor({ event, matcher }: LoadedHook, file_path: string): PartialEvent {
  const parsed = parseMatcher(event, matcher);
  const calls: Record<string, object> = {
    Bash: { command: "git status", description: "Show the status" },
    Write: { file_path, content: "A sample.\n" },
    Edit: { file_path, old_string: "An example", new_string: "A sample" },
    Read: { file_path },
    Glob: { pattern: "*.md" },
    Grep: { pattern: "sample" },
    Agent: { description: "Look around", prompt: "List the files.", subagent_type: "general-purpose" },
    WebFetch: { url: "https://example.com/", prompt: "Summarise it." },
  };
  const candidates = takesCondition(event)
    ? Object.keys(calls)
    : [...(matcherValues[event] ?? []), ...(parsed.kind === "names" ? parsed.names : [])];
  const value = candidates.find((candidate) => matcherMatches(event, matcher, candidate));
  const field = events[event].matches;
  const call = takesCondition(event) &&
    value &&
    value !== "Bash" && {
      tool_input: calls[value],
      ...(event === "PostToolUse" && { tool_response: { filePath: file_path } }),
    };
  return { hook_event_name: event, ...(field && value && { [field]: value }), ...call } as PartialEvent;
}

type TrialFault = Pick<Finding, "rule" | "severity" | "message" | "fix">;

function* faultsIn(step: Step, { event, blocked }: Result, cutShort: boolean): Iterable<TrialFault> {
  const { ms = 0, failure, stdout = "", ignored } = step;
  const on = `On a harmless sample of ${event}, the hook`;
  const look = "`tenterhook simulate` shows the whole run.";
  const said = (text = ""): string => clip(oneLine(text), 300);
  if (failure && step.code === 0)
    yield {
      rule: "dropped-answer",
      severity: "error",
      message: `${on} gave an answer that the host drops: ${said(failure)}`,
      fix: `Correct the answer. ${look}`,
    };
  else if (failure && !cutShort)
    yield {
      rule: "crash",
      severity: "error",
      message: `${on} failed: ${said(failure)}`,
      fix: `Mend the cause. ${look}`,
    };
  else if (blocked && !events[event].sendsBack && event !== "PermissionRequest")
    yield {
      rule: "blocks-harmless",
      severity: "warning",
      message: `${on} blocked it. ${said(step.stderr || stdout)}`,
      fix: `Check that this is meant. ${look}`,
    };
  else if (/"(decision|hookSpecificOutput)"/.test(stdout) && !stdout.trim().match(/^\{.*\}$/s))
    yield {
      rule: "dropped-answer",
      severity: "error",
      message: `${on} printed other text beside its JSON, so the host reads no answer.`,
      fix: "Send the text to stderr.",
    };
  else if (ignored.some((kind) => kind !== "stdout"))
    yield {
      rule: "dropped-answer",
      severity: "warning",
      message: `${on} answered with ${ignored.join(", ")}, which has no effect on this event.`,
      fix: "See docs/events.md for what the event can do.",
    };
  const often = takesCondition(event) || event === "UserPromptSubmit" || event === "PostToolBatch";
  if (step.status === "ran" && ms > (often ? 1000 : 10_000))
    yield {
      rule: "slow",
      severity: "warning",
      message: `${on} took ${cutShort ? "over " : ""}${formatDuration(ms)}, and the session waits for it each time.`,
      fix: 'Narrow it with "matcher" or "if", or set "async": true.',
    };
}

export const describeHook = ({ event, handler }: LoadedHook): string => `${event}  ${oneLine(labelOf(handler))}`;

/** Runs each hook alone through the engine. `ran` leaves out those that no sample fits. */
export async function runTrial(
  { settings, hooks }: Trial,
  files: HookFile[],
  root: string,
  env: Env,
): Promise<{ findings: Finding[]; ran: number }> {
  const scratch = mkdtempSync(join(env.TMPDIR ?? tmpdir(), "tenterhook-doctor-"));
  const findings: Finding[] = [];
  let ran = 0;
  try {
    for (const hook of hooks) {
      const sample = join(scratch, "sample.md");
      writeFileSync(sample, "A sample.\n");
      const limit = Math.min(timeoutOf(hook), longestSeconds);
      const handler = timeoutOf(hook) > limit ? { ...hook.handler, timeout: limit } : hook.handler;
      const alone = { ...settings, hooks: [{ ...hook, handler }], permissions: { allow: [], ask: [], deny: [] } };
      const result = await simulate(sampleFor(hook, sample), {
        settings: alone,
        projectDir: root,
        env: withoutLiveSession(env),
        waitMs: 3000,
      });
      const step = result.trace.find(({ status }) => status !== "skipped");
      if (!step) continue;
      ran++;
      const { file } = hook.source;
      const path = formatPath(hook.path);
      const linted = files
        .find((candidate) => candidate.file === file)
        ?.hooks.find((candidate) => formatPath(candidate.path) === path);
      const position = linted
        ? positionOf({ in: linted.file, offset: (linted.commandNode ?? linted.node).offset })
        : { line: 1, column: 1 };
      const cutShort =
        step.code === null &&
        (step.status === "background" || (handler !== hook.handler && (step.ms ?? 0) >= limit * 1000));
      for (const seen of faultsIn(step, result, cutShort))
        findings.push({ ...seen, file, ...position, path, fixable: false });
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return { findings, ran };
}
