import type { EventName } from "../contract/events.ts";
import { events } from "../contract/table.ts";
import { hostNames } from "../hosts/facts.ts";
import { clip, isRecord, oneLine } from "../lib/text/text.ts";
import type { Invocation, Print } from "./code/facts.ts";
import { shown, withoutHoles } from "./code/holes.ts";
import type { Hook, Script, Source, TextPosition } from "./model.ts";

// What several rules ask about a hook.

/** Dozens of rules ask the same, so each answer is worked out once. */
function perHook<T>(compute: (hook: Hook) => T): (hook: Hook) => T {
  const known = new WeakMap<Hook, T>();
  return (hook) => {
    if (!known.has(hook)) known.set(hook, compute(hook));
    return known.get(hook) as T;
  };
}

/** A piece of someone's code or file, for a message. */
export const quote = (text: string): string => `\`${clip(oneLine(shown(text)), 70)}\``;

export const isPerTool = ({ event }: Hook): boolean =>
  event === "PreToolUse" || event === "PostToolUse" || event === "PostToolBatch";

/** Whether exit 2 or a `block` does anything on this event. */
export const takesBlock = (event: EventName): boolean =>
  event !== "PermissionRequest" && ("block" in events[event].can || "deny" in events[event].can);

export const isAsync = ({ handler }: Hook): boolean => handler.async === true || handler.asyncRewake === true;

const otherHostsVariable = new RegExp(
  String.raw`\b(${hostNames.filter((name) => name !== "claude").join("|")})(?=_(PLUGIN|PROJECT|CLI|HOME|VERSION))`,
  "gi",
);

/** A script that serves several events or hosts may do anything for any one of them. */
function dispatches({ script, text, launch }: Source, hook: Hook): boolean {
  if (!script) return false;
  const named = text.match(otherHostsVariable) ?? [];
  if (named.some((host) => host.toLowerCase() !== hook.file.dialect.name)) return true;
  const servesOthers = (hook.file.eventsServed.get(script.path)?.size ?? 0) > 1;
  return (
    /hook_event_name/.test(text) ||
    (Boolean(launch?.arguments.length) && /argv|argparse|\$\{?1/.test(text)) ||
    servesOthers
  );
}

/** The code that certainly is meant for this hook's event. */
export const ownSources = perHook((hook): Source[] =>
  hook.sources.filter((source) => source.launch?.by.program !== "import" && !dispatches(source, hook)),
);

export interface HookPrint extends Print {
  source: Source;
  place: TextPosition;
}

/** What the hook prints where the host reads it. */
export const printsOf = perHook((hook): HookPrint[] =>
  ownSources(hook).flatMap((source) =>
    source.prints
      .filter(({ stream }) =>
        stream === "stdout" ? source.heard : (source.launch?.by.stderr ?? "stderr") === "stderr",
      )
      .map((print) => ({
        ...print,
        source,
        place: source.place(print.at),
      })),
  ),
);

export type PrintedAnswer = HookPrint & { answer: Record<string, unknown>; specific: Record<string, unknown> };

/** The JSON answers that it gives. With exit 2 the host blocks whatever they hold. */
export const answersOf = perHook((hook): PrintedAnswer[] =>
  printsOf(hook).flatMap((said) => {
    const { answer, stream, exitAfter } = said;
    if (!answer || stream !== "stdout" || exitAfter === 2) return [];
    return [{ ...said, answer, specific: isRecord(answer.hookSpecificOutput) ? answer.hookSpecificOutput : {} }];
  }),
);

export const refusesIn = ({ answer, specific }: PrintedAnswer): boolean =>
  answer.decision === "block" ||
  specific.permissionDecision === "deny" ||
  (isRecord(specific.decision) && specific.decision.behavior === "deny");

export function exitOf(hook: Hook, code: number): TextPosition | undefined {
  for (const source of ownSources(hook).filter(({ decides }) => decides)) {
    const exit = source.exits.find((candidate) => candidate.code === code && !candidate.onError);
    if (exit) return source.place(exit.at);
  }
  return undefined;
}

/** Where the hook refuses, by exit 2 or in JSON. */
export const refusalOf = (hook: Hook): TextPosition | undefined =>
  exitOf(hook, 2) ?? answersOf(hook).find(refusesIn)?.place;

/** Whether anything in the hook may reach a reader or refuse. Code that was not read may. */
export const mayAnswer = perHook(
  (hook): boolean =>
    hook.scripts.some(({ text, word }) => text === undefined && !/\/\.?bin\//.test(word.text)) ||
    hook.sources.some(
      ({ language, exits, text }) =>
        language === "other" ||
        exits.some(({ code }) => code === undefined || code === 2) ||
        /decision|systemMessage|additionalContext|stopReason/i.test(text),
    ),
);

/** Words for a reader, rather than data, a bell or a piece of JSON. */
export const isProse = ({ text, answer, malformed }: Print): boolean =>
  !answer &&
  !malformed &&
  !/^["{}[\]]\s*["{\w]*("|$)|^\{|^(\\0?33|\\e|\x1b)\]/.test(text) &&
  /[a-z\u00c0-\u1fff\u3040-\ud7ff]{2}/i.test(withoutHoles(text));

export interface Run extends Invocation {
  source: Source;
}

const runsIn = (sources: Source[]): Run[] =>
  sources.flatMap((source) => source.invocations.map((invocation) => ({ ...invocation, source })));

export const runsOf = perHook((hook): Run[] => runsIn(ownSources(hook)));

/** The commands that are written in the handler itself. */
export const inlineRuns = perHook((hook): Run[] => runsIn(hook.sources.filter(({ script }) => !script)));

export const placeOf = ({ source, at }: Run): TextPosition => source.place(at);

export const lineOf = ({ words }: Invocation): string => words.map(({ text }) => text).join(" ");

/** The scripts that the handler itself names. */
export const namedScripts = (hook: Hook): Script[] => hook.scripts.filter(({ from }) => !from.script);

export const placeOfScript = ({ from, word }: Script): TextPosition => from.place(word.at);

/** What becomes of the event when a script is not found. */
export function whenNotFound({ event, handler, file }: Hook, { interpreter = "", by }: Script): string {
  const exits2 = /^(python[\d.]*|uv)$/.test(interpreter) && by.status === "passed";
  // On the other events the host forgives a missing script, or has nothing to block.
  const guards =
    event === "PreToolUse" ||
    event === "PreCompact" ||
    (event === "UserPromptSubmit" && file.scope !== "plugin" && file.scope !== "unknown");
  if (!guards || !(exits2 || handler.onFailure === "block")) return "the hook does none of its work";
  return `the failure blocks every ${event} that the hook gets`;
}
