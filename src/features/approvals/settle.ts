import { type Answer, allow, ask, defer, deny, tellUser } from "../../contract/answers.ts";
import { answersOf, type Outcome } from "../../contract/outcome.ts";
import { messageOf } from "../../lib/errors.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { hubOf } from "../hub/api.ts";
import { type AskedCall, askedIn, folderOf, noteRecord, recordOf, saveAsked } from "./asked.ts";
import { followPrompt, type HoldResult, hold } from "./hold.ts";
import { fingerprintOf } from "./identify.ts";
import { waitMsOf } from "./limits.ts";
import { isRunsSession, runOf } from "./parking.ts";
import { keepRecord, openRecord } from "./record.ts";
import { describeWait } from "./state.ts";
import { whyHeld } from "./why.ts";

/** The host's prompt follows an approval at once, or not at all. */
const promptFollowsMs = 30_000;

const shortTimeout =
  "Tenterhook could not wait as long as approvals.wait says, since its hook is registered with a shorter timeout. " +
  "`tenterhook trust` brings that up to date.";

const noDetour = "Do not get the same done another way. Go on without it, and say so in your last message.";

function answerFor(reason: string, result?: HoldResult): Answer<"allow" | "deny"> {
  if (result?.how === "approved") return allow(`Approved by ${result.held.decidedBy}.`, "approvals.approved");
  if (result?.how === "denied") {
    const said = result.held.note ? `They said: ${result.held.note}` : noDetour;
    return deny(`This call was held for approval, and the user denied it. It did not run. ${said}`, "approvals.denied");
  }
  const cause =
    result?.how === "expired" ? `nobody answered within ${describeWait(result.held)}` : "the hold was withdrawn";
  return deny(
    `${reason}\nThis call was held for approval, and ${cause}. It did not run. ${noDetour}`,
    `approvals.${result?.how ?? "withdrawn"}`,
  );
}

/**
 * `own` is this feature's reason to hold the call. Without one, another hook has asked, or `allow` has let the call
 * through. Unless the feature `holds`, it only opens the call's record.
 */
export async function beforeCall(
  context: FeatureContext<"PreToolUse"> & { outcome: Outcome },
  own: string | undefined,
  holds: boolean,
): Promise<Answer<"allow" | "deny" | "ask" | "defer" | "tellUser">[]> {
  const { session, call, env, outcome } = context;
  // A decision from here takes the place of the asks so far, so ours has to carry theirs.
  const asks = [...answersOf(outcome, "ask"), ...(own ? [ask(own, "approvals.hold")] : [])];
  const reason = [...new Set(asks.map((given) => given.reason))].join("\n");
  if (!asks.length) {
    await openRecord(context, recordOf(call)?.pass?.reason ?? "", "allow");
    return [];
  }
  if (!holds || (session.attended && session.canAsk && !runOf(env))) {
    if (session.attended) context.requestBatch();
    await openRecord(context, reason, "prompt");
    return own ? asks : [];
  }
  const asked = await openRecord(context, reason, "hold");
  try {
    const result = await hold(context, asked);
    if (result?.how === "parked") {
      noteRecord(call, { logged: true });
      return [defer(reason, "approvals.parked")];
    }
    if (!result && isRunsSession(env, session.id)) {
      noteRecord(call, { staysHeld: true });
      return [
        deny(`${reason}\nIts host is gone. The call stays held for when the run is resumed.`, "approvals.host-gone"),
      ];
    }
    if (result?.how === "approved")
      keepRecord(context, { ...asked, approved: { by: result.held.decidedBy, at: Date.now() } });
    const cutShort =
      result?.how === "expired" && waitMsOf(context.config) - (result.held.expiresAt - result.held.at) > 60_000;
    return [answerFor(asked.call.reason, result), ...(cutShort ? [tellUser(shortTimeout)] : [])];
  } catch (error) {
    // The event has gone on to another process, and so has the record.
    if (context.signal.aborted) noteRecord(call, { id: undefined });
    const fault = `Tenterhook could not hold this call for approval: ${messageOf(error)}`;
    // A program that answers the host's prompts could grant an ask, and only the hub may release this call.
    if (hubOf(context.dirs, env)) return [deny(`${reason}\n${fault} It did not run.`, "approvals.unreachable")];
    return [...asks, tellUser(fault)];
  }
}

/** The host shows its prompt while this waits, and takes whichever answer comes first. The event has no call's id. */
export async function atPrompt(
  context: FeatureContext<"PermissionRequest"> & { outcome: Outcome },
  holds: boolean,
): Promise<Answer<"allow" | "deny"> | undefined> {
  const { call, config, dirs, session } = context;
  const fingerprint = fingerprintOf(context);
  const find = (stage: "open" | "retired"): AskedCall | undefined =>
    askedIn(folderOf(dirs, session.id), stage).findLast((asked) => asked.call.fingerprint === fingerprint);
  const known = find("open");
  // The person can answer the prompt before its event gets here.
  if (!known && find("retired")) return undefined;
  for (const other of askedIn(folderOf(dirs, session.id)))
    if (other.shown && other.key !== known?.key) saveAsked(dirs, { ...other, followedAt: Date.now() });
  if (known) noteRecord(call, { logged: true });
  if (known?.approved) {
    // One of the host's own `ask` rules outranks our allow, and with nobody there it would refuse the approved call.
    const fresh = !session.attended && Math.abs(Date.now() - known.approved.at) < promptFollowsMs;
    keepRecord(context, { ...known, approved: undefined });
    return fresh ? allow(`Approved by ${known.approved.by}.`, "approvals.approved") : undefined;
  }
  if (known && known.by !== "prompt") return undefined;
  const reason = holds && !known ? whyHeld(call, config, false) : undefined;
  const opened = known ?? (reason && (await openRecord(context, reason, "prompt")));
  if (!opened) return undefined;
  const asked = { ...opened, shown: true };
  keepRecord(context, asked);
  if (!holds && context.resident && asked.process) followPrompt(context, asked);
  const result = holds ? await hold(context, asked) : undefined;
  return result && result.how !== "withdrawn" ? answerFor(asked.call.reason, result) : undefined;
}
