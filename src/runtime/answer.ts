import { isManagedMachine } from "../config/managed.ts";
import type { Policy } from "../config/policy.ts";
import { type Outcome, strictest } from "../contract/outcome.ts";
import { isDuplicateInRun, runOf } from "../features/approvals/parking.ts";
import { features as builtIn } from "../features/index.ts";
import type { Host, Incoming } from "../hosts/host.ts";
import { hostNamed, hosts } from "../hosts/index.ts";
import { isManagedRoute } from "../hosts/own-entry.ts";
import { dirsOf } from "../lib/dirs.ts";
import { normalEnv } from "../lib/env.ts";
import { attempt, Failure, messageOf } from "../lib/errors.ts";
import { logError } from "../lib/log.ts";
import { resident } from "../lib/resident.ts";
import { isRecord } from "../lib/text/text.ts";
import { type Feature, probeSession } from "../sdk/feature.ts";
import { callsOf } from "./context.ts";
import { logEventIfDebugging } from "./debug.ts";
import { decide } from "./decide.ts";
import { noteEvent, notePrompt } from "./last-event.ts";
import { withNodeOptions, yieldsToManaged } from "./managed-route.ts";
import { needsOf } from "./needs.ts";
import { pauseFor, pauseNotice, personalFeatures } from "./paused.ts";
import { hostIn, maxEventSize, type Request } from "./request.ts";
import { askAnswers } from "./step.ts";
import { withheldBecause } from "./way-back.ts";
import { managedOnly, openWorkspace } from "./workspace.ts";

export interface Answered {
  /** For stdout. */
  text: string;
  /** The work that need not hold up the host. Never rejects. */
  watch?(): Promise<void>;
  /** Absent for a query, and for an event that no feature saw. */
  seen?: { incoming: Incoming; outcome: Outcome; batch: "always" | "requested" | "unused" };
}

export interface AnswerOptions {
  resident: boolean;
  /** Aborts when the host stops waiting. */
  signal?: AbortSignal;
  features?: readonly Feature[];
}

function parsePayload(body: string): Record<string, unknown> {
  if (body.length > maxEventSize) throw new Error("the event is over the limit of 16 MiB");
  if (!body.trim()) throw new Error("the event is empty");
  // JSON.parse's error would quote the event, which may hold a secret.
  const payload: unknown = attempt(() => JSON.parse(body.trimStart()));
  if (!isRecord(payload)) throw new Error("the event is cut off, or is not a JSON object");
  return payload;
}

/** An unreadable event gets `ask`, as it may be a call about to run, unless its first bytes or its hook name another event. */
function answerUnreadable(host: Host, { body, env, name, route }: Request, cause: string): string {
  const named = body.slice(0, 4096).match(/"hook_event_name"\s*:\s*"(\w+)"/)?.[1];
  const event = named ?? name ?? host.events.PreToolUse;
  // An output is withheld in its own shape, which only the payload has.
  const payload = attempt(() => JSON.parse(body));
  const whole = isRecord(payload) ? attempt(() => host.decode(payload, env, event, route)) : undefined;
  const incoming = whole?.output ? whole : host.decode({}, env, event, route);
  if (!incoming) return "";
  incoming.output?.withhold(withheldBecause(cause));
  const reason = `Tenterhook could not judge this call: ${cause}.`;
  const answers = askAnswers(incoming.event.hook_event_name, reason, "runtime.unreadable").map((given) => ({
    ...given,
    hook: "runtime",
  }));
  return host.encode({ verdict: strictest(answers), answers, trace: [] }, incoming);
}

const wantsEveryBatch = resident("runtime.wants-every-batch", () => new WeakMap<Policy, boolean>());

async function answerEvent(
  registered: Host,
  request: Request,
  { resident, signal, features: all = builtIn }: AnswerOptions,
): Promise<Answered> {
  const payload = parsePayload(request.body);
  // Copilot and Cursor also run Claude Code's entries.
  const actualHost = registered.claims ? undefined : hosts.find((other) => other.claims?.(payload, request.env));
  if (actualHost?.hasOwnEntries?.(payload, request.env) && request.name) return { text: "" };
  const host = actualHost ?? registered;
  const incoming = host.decode(payload, request.env, request.name, request.route);
  if (!incoming || (await yieldsToManaged(host, request, incoming))) return { text: "" };
  // No variable may silence a managed entry, and what only the mod sends has no second copy.
  const mayBeCopy = !isManagedRoute(request.route) && !incoming.wayBackOnly;
  if (mayBeCopy && isDuplicateInRun(request.env, incoming.session.id)) return { text: "" };
  const { event, session } = incoming;
  session.run = runOf(request.env);
  const until = pauseFor(request.env);
  // While a worktree hook is registered, the host does not create or remove worktrees itself, so a pause cannot skip it.
  const paused = until && !event.hook_event_name.startsWith("Worktree");
  const whole = await openWorkspace(event.cwd, request.env, incoming.startedIn);
  const workspace = paused ? managedOnly(whole) : whole;
  if (!workspace) return { text: host.encode({ answers: pauseNotice(incoming, until, false), trace: [] }, incoming) };

  const features = paused ? all.filter(({ name }) => !personalFeatures.includes(name)) : all;
  let requested = false;
  const requestBatch = (): void => {
    requested = true;
  };
  const { outcome, watch } = await decide(features, {
    ...incoming,
    ...callsOf(incoming),
    workspace,
    resident,
    signal,
    requestBatch,
  });
  if (paused) outcome.answers.push(...pauseNotice(incoming, until, true));
  const { policy, dirs } = workspace;
  // Needs can change while a policy lasts, so they are read again on every event but the two that each call brings.
  if (!["PreToolUse", "PostToolUse"].includes(event.hook_event_name) || !wantsEveryBatch().has(policy)) {
    const needs = features.flatMap((feature) => needsOf(feature, policy, dirs));
    wantsEveryBatch().set(
      policy,
      needs.some((need) => need.event === "PostToolBatch" && !need.onRequest),
    );
  }
  const batch = wantsEveryBatch().get(policy) ? "always" : requested ? "requested" : "unused";
  const afterwards = async (): Promise<void> => {
    logEventIfDebugging(workspace, incoming, outcome);
    if (session.id === probeSession) return;
    noteEvent(workspace.dirs, session.host, event.hook_event_name);
    if (event.hook_event_name === "UserPromptSubmit") notePrompt(workspace.dirs, session);
    await watch();
  };
  return { text: host.encode(outcome, incoming), watch: afterwards, seen: { incoming, outcome, batch } };
}

async function answerQuery({ name = "", body, env }: Request, features: readonly Feature[]): Promise<Answered> {
  const query = features.find(({ queries }) => queries?.[name])?.queries?.[name];
  if (!query) throw new Failure(`There is no query named "${name}".`);
  return { text: await query(body, await openWorkspace(env.PWD ?? "/", env)) };
}

/** The one path from a request to its answer, in the daemon and in a hook's own process. Only a query can reject. */
export async function answer(given: Request, options: AnswerOptions): Promise<Answered> {
  const request = { ...given, env: normalEnv(given.env) };
  if (request.route === "query") return answerQuery(request, options.features ?? builtIn);
  const host = hostNamed(hostIn(request.route));
  try {
    return await answerEvent(host, withNodeOptions(request), options);
  } catch (error) {
    logError(dirsOf(request.env), `${host.name} ${request.name ?? "event"}`, error);
    const isOff = pauseFor(request.env) && !isManagedMachine();
    return { text: isOff ? "" : answerUnreadable(host, request, messageOf(error)) };
  }
}
