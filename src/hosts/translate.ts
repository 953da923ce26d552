import type { EventName, HookEvent } from "../contract/events.ts";
import { answersOf, type Outcome, reasonOf, textFor } from "../contract/outcome.ts";
import type { Env } from "../lib/dirs.ts";
import { clip, isRecord } from "../lib/text/text.ts";
import type { HostFacts } from "./facts.ts";
import type { Host, Incoming, Payload, Subscription } from "./host.ts";
import { hookFileOf } from "./paths.ts";

// What the adapters share: each puts its host's payload into Claude Code's words, and an outcome into its host's.

/** The part of an adapter that follows from its host's facts. */
export function fromFacts(facts: HostFacts): Pick<Host, "name" | "title" | "program" | "comments" | "settingsFile"> {
  const { name, title, program, comments } = facts;
  return { name, title, program, comments, settingsFile: (scope, env, root) => hookFileOf(facts, scope, env, root) };
}

export const textOr = <T>(value: unknown, fallback: T): string | T =>
  typeof value === "string" && value ? value : fallback;

/** The first of our events that the host calls by this name. */
export const eventCalled = (names: Host["events"], name: unknown): EventName | undefined =>
  (Object.keys(names) as EventName[]).find((event) => names[event] === name);

export const renameKeys = (input: unknown, names: Readonly<Record<string, string>>): Payload =>
  Object.fromEntries(
    Object.entries(isRecord(input) ? input : {}).map(([key, value]) => [
      Object.hasOwn(names, key) ? names[key] : key,
      value,
    ]),
  );

/** Some hosts send a refused stop's reason back as a new prompt. This mark tells it from one that the person typed. */
const feedbackMark = "Stop hook feedback:\n";

/** `fields` are in Claude Code's names. The relay tells which process started it. */
export function incomingFrom(
  host: Pick<Host, "name" | "canAsk" | "replaces">,
  name: EventName,
  fields: Payload,
  env: Env,
): Omit<Incoming, "toCall"> | undefined {
  if (name === "UserPromptSubmit" && textOr(fields.prompt, "").startsWith(feedbackMark)) return undefined;
  const id = textOr(fields.session_id, "unknown");
  const cwd = textOr(fields.cwd, env.PWD ?? "/");
  const event = {
    ...fields,
    hook_event_name: name,
    session_id: id,
    cwd,
    transcript_path: textOr(fields.transcript_path, ""),
  } as HookEvent;
  const agent = event.agent_id ? { id: event.agent_id, type: event.agent_type ?? "" } : undefined;
  const pid = Number(env.TENTERHOOK_HOST_PID) || undefined;
  return {
    event,
    session: { host: host.name, id, agent, attended: false, canAsk: host.canAsk, replaces: host.replaces, pid },
  };
}

/** Over 10,000 characters, Claude Code gives the model a short preview instead. The same bound suits the others. */
export const fit = (text: string): string | undefined => clip(text, 9900) || undefined;

export const isEmpty = (fields: object): boolean => Object.values(fields).every((value) => value === undefined);

export const jsonOrNothing = (answer: object): string => (isEmpty(answer) ? "" : JSON.stringify(answer));

/** An outcome in the few terms that the other hosts know. */
export interface PortableAnswer {
  /** Why the call, the prompt or the stop is refused. */
  refusal?: string;
  /** Why the person is asked. Only on a host that can ask. */
  question?: string;
  allowed: boolean;
  context?: string;
  message?: string;
  /** Why the turn ends. */
  ending?: string;
  input?: Payload;
}

export function portableAnswer(outcome: Outcome, { event, session }: Incoming): PortableAnswer {
  const name = event.hook_event_name;
  const { verdict } = outcome;
  const reason = reasonOf(outcome) || "Refused by a hook.";
  // After a tool, these hosts would put a block's reason in the place of the result, not beside it.
  const feedback = verdict === "block" && name.startsWith("PostToolUse");
  const asks = verdict === "ask" && session.canAsk;
  const refused = verdict !== undefined && verdict !== "allow" && !feedback && !asks;
  const unasked =
    verdict === "ask"
      ? "\nThis needs the user's consent, and this host cannot ask for it, so the call was refused."
      : "";
  return {
    refusal: refused ? fit(`${name === "Stop" ? feedbackMark : ""}${reason}${unasked}`) : undefined,
    question: asks ? fit(reason) : undefined,
    allowed: verdict === "allow",
    context: fit([feedback && reason, textFor(outcome, "tellModel")].filter(Boolean).join("\n")),
    message: fit(textFor(outcome, "tellUser")),
    ending: fit(
      answersOf(outcome, "endTurn")
        .map((answer) => answer.reason)
        .join("\n"),
    ),
    input: refused ? undefined : answersOf(outcome, "rewrite").at(-1)?.input,
  };
}

/** One entry for each of the host's events that a subscription needs, with the longest timeout among them. */
export function entriesBy(
  names: Host["events"],
  subscriptions: readonly Subscription[],
  entry: (hostEvent: string, timeoutSeconds: number) => unknown,
): Record<string, unknown[]> {
  const timeouts = new Map<string, number>();
  for (const { event, timeoutSeconds } of subscriptions) {
    const name = names[event];
    if (name) timeouts.set(name, Math.max(timeouts.get(name) ?? 0, timeoutSeconds));
  }
  return Object.fromEntries([...timeouts].map(([name, seconds]) => [name, [entry(name, seconds)]]));
}
