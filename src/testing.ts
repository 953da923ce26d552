import { findProject } from "./config/project.ts";
import type { Answer } from "./contract/answers.ts";
import type { HookEvent } from "./contract/events.ts";
import { type Outcome, reasonOf, strictest, type Verdict } from "./contract/outcome.ts";
import { decode } from "./hosts/claude/decode.ts";
import type { Incoming } from "./hosts/host.ts";
import type { Env } from "./lib/dirs.ts";
import { type RunResult, run } from "./lib/process/run.ts";
import { callsOf } from "./runtime/context.ts";
import { buildEvent, type PartialEvent } from "./sdk/builders.ts";
import { answersFrom, callHook, describeHook } from "./sdk/definition.ts";
import { describeExample, eventOf } from "./sdk/examples.ts";
import type { BaseContext, HookDefinition } from "./sdk/hook.ts";

export { bash, buildEvent, edit, read, toolCall, write } from "./sdk/builders.ts";

export interface TesterOptions {
  /** The folder of events that name none. */
  cwd?: string;
  /** This process's by default. */
  env?: Env;
  attended?: boolean;
  /** Stands in for `run`, so that no command starts. */
  run?(command: string | readonly string[]): Partial<RunResult> | Promise<Partial<RunResult>>;
}

/** What a hook made of one event. */
export interface Tested {
  verdict: Verdict | "pass";
  reason: string;
  toModel: string[];
  toUser: string[];
  /** What it gave to `post`. Nothing is sent. */
  posted: string[];
  answers: Answer[];
}

export interface Tester {
  /** Runs the hook's handler, then its watcher. Rejects with whatever the hook throws. */
  fire(event: PartialEvent): Promise<Tested>;
  /** Rejects with a list of the hook's `examples` that get another verdict. Each starts with no state. */
  checkExamples(): Promise<void>;
}

const succeeded: RunResult = { code: 0, stdout: "", stderr: "", ms: 0, timedOut: false, truncated: false };

/** Runs a hook in this process, with its state in memory. It needs no particular test runner. */
export function testHook(hook: HookDefinition, options: TesterOptions = {}): Tester {
  const { name, deadlineMs, examples } = describeHook(hook);
  const { cwd = process.cwd(), env = process.env, attended = false, run: standIn } = options;
  const values = new Map<string, string | undefined>();

  function contextFor({ event, session }: Incoming, posted: string[]): BaseContext {
    const { root } = findProject(event.cwd);
    const signal = AbortSignal.timeout(deadlineMs);
    const scoped = (key: string): string => JSON.stringify([session.id, session.agent?.id, root, key]);
    return {
      session: { ...session, attended },
      cwd: event.cwd,
      root,
      env,
      signal,
      state: {
        async get(key) {
          const saved = values.get(scoped(key));
          return saved && JSON.parse(saved);
        },
        set: async (key, value) => void values.set(scoped(key), JSON.stringify(value)),
      },
      run: async (command, more) =>
        standIn ? { ...succeeded, ...(await standIn(command)) } : run(command, { cwd: root, env, signal, ...more }),
      post: async (text) => void posted.push(text),
    };
  }

  async function fire(partial: PartialEvent): Promise<Tested> {
    const event: HookEvent = buildEvent({ cwd, ...partial });
    const incoming = decode({ ...event }, env) as Incoming;
    const posted: string[] = [];
    const context = { ...contextFor(incoming, posted), event, ...callsOf(incoming) };
    const answers = answersFrom(event.hook_event_name, await callHook(hook, "on", event.hook_event_name, context));
    const given = answers.map((answer) => ({ ...answer, hook: name }));
    const outcome: Outcome = { verdict: strictest(answers), answers: given, trace: [] };
    await callHook(hook, "watch", event.hook_event_name, Object.assign(context, { outcome }));
    const told = (kind: "tellModel" | "tellUser"): string[] =>
      answers.flatMap((answer) => (answer.kind === kind ? answer.text : []));
    return {
      verdict: outcome.verdict ?? "pass",
      reason: reasonOf(outcome),
      toModel: told("tellModel"),
      toUser: told("tellUser"),
      posted,
      answers,
    };
  }

  async function checkExamples(): Promise<void> {
    const wrong: string[] = [];
    for (const example of examples) {
      const { verdict } = await testHook(hook, options).fire(eventOf(example, cwd));
      if (verdict !== example.expect)
        wrong.push(`${describeExample(example)}: expected ${example.expect}, got ${verdict}`);
    }
    if (wrong.length) throw new Error(`${name} fails its examples:\n${wrong.join("\n")}`);
  }
  return { fire, checkExamples };
}
