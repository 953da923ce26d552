import { type Answer, allow, ask, defer, deny, tellUser } from "../../contract/answers.ts";
import { answersOf, type Outcome } from "../../contract/outcome.ts";
import { messageOf } from "../../lib/errors.ts";
import { logFailure } from "../../lib/log.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { hubOf } from "../hub/api.ts";
import { type HoldResult, hold } from "./hold.ts";
import { openPrompt } from "./host-prompts.ts";
import { fingerprintOf } from "./identify.ts";
import { waitMsOf } from "./limits.ts";
import { maskForApproval } from "./mask.ts";
import { runOf } from "./parking.ts";
import { describeWait } from "./state.ts";
import { whyHeld } from "./why.ts";

/** What PreToolUse leaves for the PermissionRequest of the same call, which has no id and knows no reason. */
type Handover = { reason: string; call?: string } | { approvedBy: string; at: number };

/** The host's prompt follows at once, or not at all. */
const handoverMs = 30_000;

const shortTimeout =
  "Tenterhook could not wait as long as approvals.wait says, since its hook is registered with a shorter timeout. " +
  "`tenterhook trust` brings that up to date.";

function answerFor({ how, held }: HoldResult): Answer<"allow" | "deny"> {
  if (how === "approved") return allow(`Approved by ${held.decidedBy}.`, "approvals.approved");
  const noDetour = "Do not get the same done another way. Go on without it, and say so in your last message.";
  if (how === "denied") {
    const said = held.note ? `They said: ${held.note}` : noDetour;
    return deny(`This call was held for approval, and the user denied it. It did not run. ${said}`, "approvals.denied");
  }
  const cause = how === "expired" ? `nobody answered within ${describeWait(held)}` : "the hold was withdrawn";
  return deny(
    `${held.reason}\nThis call was held for approval, and ${cause}. It did not run. ${noDetour}`,
    `approvals.${how}`,
  );
}

/** `own` is this feature's reason to hold the call. Without one, another hook has asked. */
export async function beforeCall(
  context: FeatureContext<"PreToolUse"> & { outcome: Outcome },
  own: string | undefined,
): Promise<Answer<"allow" | "deny" | "ask" | "defer" | "tellUser">[]> {
  const { session, call, env, state, outcome } = context;
  // A decision from here takes the place of the asks so far, so ours has to carry theirs.
  const asks = [...answersOf(outcome, "ask"), ...(own ? [ask(own, "approvals.hold")] : [])];
  const reason = [...new Set(asks.map((given) => given.reason))].join("\n");
  const handOver = (note: Handover): Promise<void> =>
    state.set(fingerprintOf(context), note).catch(logFailure(context.dirs, "approvals"));

  if (session.attended && session.canAsk && !runOf(env)) {
    context.requestBatch();
    if (call.id) await openPrompt(context, call.id).catch(logFailure(context.dirs, "approvals"));
    await handOver({ reason: await maskForApproval(reason, 2000), call: call.id });
    return asks;
  }
  try {
    const ending = await hold(context, reason);
    if (ending.how === "parked") return [defer(reason, "approvals.parked")];
    if (ending.how === "approved") await handOver({ approvedBy: ending.held.decidedBy, at: Date.now() });
    const { at, expiresAt } = ending.held;
    const cutShort = ending.how === "expired" && waitMsOf(context.config) - (expiresAt - at) > 60_000;
    return cutShort ? [answerFor(ending), tellUser(shortTimeout)] : [answerFor(ending)];
  } catch (error) {
    const fault = `Tenterhook could not hold this call for approval: ${messageOf(error)}`;
    // A program that answers the host's prompts could grant an ask, and only the hub may release this call.
    if (hubOf(context.dirs, env)) return [deny(`${reason}\n${fault} It did not run.`, "approvals.unreachable")];
    return [...asks, tellUser(fault)];
  }
}

/** The host shows its prompt while this waits, and takes whichever answer comes first. */
export async function atPrompt(
  context: FeatureContext<"PermissionRequest"> & { outcome: Outcome },
): Promise<Answer<"allow" | "deny"> | undefined> {
  const { call, config, state, session } = context;
  const key = fingerprintOf(context);
  const note = await state.get<Handover>(key);
  if (note && "approvedBy" in note) {
    await state.set(key, undefined);
    // One of the host's own `ask` rules outranks our allow, and with nobody there it would refuse the approved call.
    const fresh = !session.attended && Math.abs(Date.now() - note.at) < handoverMs;
    return fresh ? allow(`Approved by ${note.approvedBy}.`, "approvals.approved") : undefined;
  }
  const reason = note?.reason ?? whyHeld(call, config, false);
  if (!reason) return undefined;
  const ending = await hold(context, reason, note?.call);
  return ending.how === "withdrawn" ? undefined : answerFor(ending);
}
