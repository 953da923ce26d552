import { type Answer, ask, deny, tellUser } from "../../contract/answers.ts";
import type { EventName } from "../../contract/events.ts";
import type { Given, Outcome } from "../../contract/outcome.ts";
import { canGive } from "../../contract/table.ts";
import { attempt } from "../../lib/errors.ts";
import { logError } from "../../lib/log.ts";
import { clip, visible } from "../../lib/text/text.ts";
import type { Call, ShellCall } from "../../sdk/call.ts";
import { type Phase, toolOf } from "../../sdk/definition.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import type { BrokenFile, KnownHook, Library } from "./library.ts";
import type { HookReport, SerializedEvent } from "./protocol.ts";

export type AnyContext = FeatureContext<EventName> & { call?: Call; calls?: Call[]; outcome?: Outcome };

function plain(call: Call, analysed: boolean): Call {
  if (call.kind !== "shell") return call;
  const { kind, tool, id, input, dialect, command, cwd } = call;
  return {
    kind,
    tool,
    id,
    input,
    dialect,
    command,
    cwd,
    commands: analysed ? attempt(() => call.commands) : undefined,
  } as ShellCall;
}

function serializeEvent(
  phase: Phase,
  { event, session, call, calls, outcome, cwd, root, env, dirs }: AnyContext,
): SerializedEvent {
  // The guard has parsed a call that is about to run, and sending that is quicker than parsing it again.
  const analysed = event.hook_event_name === "PreToolUse";
  const seen = phase === "watch" ? outcome : undefined;
  return {
    phase,
    event,
    session,
    call: call && plain(call, analysed),
    calls: calls?.map((one) => plain(one, false)),
    outcome: seen,
    cwd,
    root,
    env,
    dirs,
  };
}

/** Runs those of `hooks` that handle the event. */
export async function deliver(
  { pool }: Library,
  hooks: readonly KnownHook[],
  phase: Phase,
  context: AnyContext,
  showOutput?: boolean,
): Promise<[KnownHook, HookReport][]> {
  const tool = toolOf(context.call);
  const handling = hooks.filter((hook) => {
    const tools = hook[phase][context.event.hook_event_name];
    return tools === null || tools?.includes(tool);
  });
  if (!handling.length) return [];
  const reports = await pool.run(handling, serializeEvent(phase, context), {
    dirs: context.dirs,
    env: context.env,
    showOutput,
  });
  return handling.map((hook, index) => [hook, reports[index] ?? {}]);
}

/** A failure asks if the hook declared that, and is otherwise told to the person, once a session. */
function failed(name: string, cause: string, asks: boolean, { event, dirs, firstTime }: AnyContext): Answer[] {
  logError(dirs, `hook ${name}`, cause);
  const { hook_event_name: at } = event;
  const why = visible(clip(cause, 500));
  const objection = asks && { PreToolUse: ask, PreSkillShellCommand: deny }[at as string];
  if (objection) return [objection(`The hook ${name} could not judge this call: ${why}`, `${name}.failed`)];
  const sayIt = canGive(at, "tellUser") && firstTime(`${name}\0${why}`);
  return sayIt ? [tellUser(`Tenterhook went on without the hook ${name}: ${why}`)] : [];
}

export function answersOfReports(
  reports: [KnownHook, HookReport][],
  broken: readonly BrokenFile[],
  context: AnyContext,
): Given[] {
  const named = (hook: string, answers: Answer[]): Given[] => answers.map((answer) => ({ ...answer, hook }));
  return [
    ...broken.flatMap(({ path, message, asks }) => named(path, failed(path, message, asks, context))),
    ...reports.flatMap(([{ name, onFailure }, { answers = [], failure }]) =>
      named(name, failure === undefined ? answers : failed(name, failure, onFailure === "ask", context)),
    ),
  ];
}
