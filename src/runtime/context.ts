import type { ToolFields } from "../contract/events.ts";
import type { Outcome } from "../contract/outcome.ts";
import { post } from "../features/messages/post.ts";
import type { Incoming } from "../hosts/host.ts";
import { hostNamed } from "../hosts/index.ts";
import { attempt } from "../lib/errors.ts";
import { withGetters } from "../lib/getters.ts";
import type { Call } from "../sdk/call.ts";
import type { FeatureExtras, Workspace } from "../sdk/feature.ts";
import type { BaseContext } from "../sdk/hook.ts";
import { stateOf } from "../store/state.ts";
import { firstTime } from "./once-per-session.ts";

/** One event on its way through the features. */
export interface Delivery extends Incoming {
  call?: Call;
  calls?: Call[];
  workspace: Workspace;
  resident: boolean;
  /** Aborts when the host stops waiting. */
  signal?: AbortSignal;
  requestBatch(): void;
}

export type AnyContext = BaseContext &
  FeatureExtras &
  Pick<Delivery, "event" | "call" | "calls" | "ended" | "output"> & { outcome?: Outcome };

const opaqueCall = ({ tool_name, tool_use_id }: ToolFields): Call => ({
  kind: "other",
  tool: String(tool_name),
  id: tool_use_id,
  input: {},
});

/** Normalises the event's calls. Bad input throws only for a call that is about to run, so that it is not let through. */
export function callsOf({ event, toCall, ended, wayBackOnly }: Incoming): Pick<Delivery, "call" | "calls"> {
  const lenient = (tool: ToolFields): Call => attempt(() => toCall(tool)) ?? opaqueCall(tool);
  switch (event.hook_event_name) {
    case "PreToolUse":
    case "PreSkillShellCommand":
      return { call: toCall(event) };
    case "PermissionRequest":
    case "PermissionDenied":
      return { call: lenient(event) };
    case "PostToolUse":
    case "PostToolUseFailure":
      return ended || (wayBackOnly && event.tool_name) ? { call: lenient(event) } : {};
    case "PostToolBatch":
      return { calls: (event.tool_calls ?? []).map(lenient) };
    default:
      return {};
  }
}

/** `signal` is a function because creating an AbortSignal costs more than most handlers do. */
export function contextFor(hook: string, delivery: Delivery, signal: () => AbortSignal, outcome?: Outcome): AnyContext {
  const { event, session, call, calls, ended, output, workspace, resident, requestBatch } = delivery;
  const { cwd, env, dirs, project, policy, config } = workspace;
  const plain: Omit<AnyContext, "state" | "signal"> = {
    event,
    session,
    call,
    calls,
    ended,
    output,
    outcome,
    cwd,
    env,
    dirs,
    project,
    policy,
    config,
    resident,
    requestBatch,
    root: project.root,
    async run(command, options) {
      const { run } = await import("../lib/process/run.ts");
      return run(command, { cwd: project.root, env, signal: signal(), ...options });
    },
    async callsInBatch() {
      const tools = call?.id ? await hostNamed(session.host).callsBeside?.(call.id, event) : undefined;
      return tools?.flatMap((tool) => attempt(() => delivery.toCall(tool)) ?? []);
    },
    lastFailedCall: async () => hostNamed(session.host).lastFailedCall?.(event),
    editRecords: async (edit, of = event) => hostNamed(session.host).editRecords?.(of, env, edit),
    editFiles: async (edit, of = event) => hostNamed(session.host).editFiles?.(of, env, edit),
    trapFailures: async () => hostNamed(session.host).trapFailures?.(delivery, env),
    async isRegistered(name) {
      const { isRegistered } = await import("../hosts/registered.ts");
      return isRegistered(hostNamed(session.host), name, workspace);
    },
    async hostTimeoutMs() {
      const { registeredTimeoutMs } = await import("../hosts/registered.ts");
      return registeredTimeoutMs(hostNamed(session.host), event.hook_event_name, workspace);
    },
    post: (text) => post(env, text),
    firstTime: (key) => firstTime(dirs, session.id, `${hook}\0${key}`),
  };
  const state = () => stateOf(dirs, [hook, session.host, session.id, session.agent?.id ?? "", project.root]);
  return withGetters(plain, { state, signal });
}
