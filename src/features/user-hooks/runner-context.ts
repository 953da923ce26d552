import { lazy } from "../../lib/memo.ts";
import { type Call, shellCall } from "../../sdk/call.ts";
import type { BaseContext } from "../../sdk/hook.ts";
import { stateOf } from "../../store/state.ts";
import { post } from "../messages/api.ts";
import type { RunnerMessage, SerializedEvent } from "./protocol.ts";

/** All hooks share one event, so none may change it for the others. */
function frozen<T>(value: T): T {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

function revived(call: Call, env: SerializedEvent["env"]): Call {
  if (call.kind !== "shell") return call;
  const whole = shellCall(call, { ...call, env });
  const analysis = lazy(() => frozen(whole.analysis));
  const getters = {
    analysis: { get: analysis, enumerable: true },
    commands: { get: () => call.commands ?? analysis().commands, enumerable: true },
  };
  return Object.freeze(Object.defineProperties({ ...call }, getters));
}

type HookContext = BaseContext & Pick<SerializedEvent, "event" | "call" | "calls" | "outcome">;

/** Gives each hook its context for one event. `signal` is a function because making one costs more than most hooks do. */
export function contextsFor(
  payload: SerializedEvent,
  scope: string,
  notify: (notice: RunnerMessage) => void,
): (name: string, signal: () => AbortSignal) => HookContext {
  const { event, session, outcome, cwd, root, env, dirs } = frozen(payload);
  const call = payload.call && revived(payload.call, env);
  const calls = payload.calls?.map((one) => revived(one, env));
  return (name, signal) => ({
    event,
    session,
    call,
    calls,
    outcome,
    cwd,
    root,
    env,
    get state() {
      return stateOf(dirs, [`${scope} hook ${name}`, session.host, session.id, session.agent?.id ?? "", root]);
    },
    get signal() {
      return signal();
    },
    async run(command, options) {
      const { run } = await import("../../lib/process/run.ts");
      let group = 0;
      const onStart = (pid: number): void => {
        group = pid;
        notify({ group });
        options?.onStart?.(pid);
      };
      const result = await run(command, { cwd: root, env, signal: signal(), ...options, onStart });
      if (group) notify({ group: -group });
      return result;
    },
    post: (text) => post(env, text),
  });
}
