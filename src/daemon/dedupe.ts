import { managedRoute } from "../hosts/own-entry.ts";
import { shortHash } from "../lib/hash.ts";
import { residentCache } from "../lib/resident.ts";
import type { Answered } from "../runtime/answer.ts";
import type { Request } from "../runtime/request.ts";

interface FirstDelivery {
  entry: string;
  /** Undefined if no feature saw the event. */
  text: Promise<string | undefined>;
}

/** On these events the host takes no output for consent, so a duplicate gets the first answer again. */
const mustRepeat = /^(pre|before)(Tool|Skill)|^Permission|^Worktree/i;

const recentEvents = residentCache<{ first?: FirstDelivery }>("daemon.recent-events", 100);

/**
 * Some hosts fire an event once for each settings file that registers it. The same event by another route is a
 * duplicate, which no feature sees again.
 */
export async function deduplicate(request: Request, answer: () => Promise<Answered>): Promise<Answered> {
  const { route, name = "", body, dedupe = true } = request;
  // A managed entry always gets the whole answer: a user's entry can be one whose answer the host ignores.
  if (route === "query" || route === managedRoute || !dedupe) return answer();
  // The mod gives all our entries one route. A project's that starts Node then still differs by this variable.
  const entry = route + (request.env.TENTERHOOK_ENTRY ?? "");
  const slot = recentEvents(shortHash(body.trim()), "", () => ({}));
  const { first } = slot;
  if (first && first.entry !== entry) {
    slot.first = undefined;
    const text = await first.text;
    return text === undefined ? answer() : { text: mustRepeat.test(name) ? text : "" };
  }
  const answered = answer();
  slot.first = {
    entry,
    text: answered.then(
      ({ text, seen }) => seen && text,
      () => undefined,
    ),
  };
  return answered;
}
