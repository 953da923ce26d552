// Some hosts fire an event once for each settings file that registers it. The same event by another entry is a
// duplicate, which no feature sees again.

import { answersOf } from "../contract/outcome.ts";
import { directRoute, isManagedRoute } from "../hosts/own-entry.ts";
import { dirsOf } from "../lib/dirs.ts";
import { shortHash } from "../lib/hash.ts";
import { residentCache } from "../lib/resident.ts";
import type { Answered } from "../runtime/answer.ts";
import type { Request } from "../runtime/request.ts";
import { claim, claimedAnswer, claimFile, endClaim } from "./claims.ts";

interface FirstDelivery {
  entry: string;
  repeat: Promise<string | undefined>;
}

/** On these events the host takes no output for consent, so a duplicate gets the first answer again. */
const mustRepeat = /^(pre|before)(Tool|Skill)|^Permission|^Worktree/i;

/** What a duplicate gets. Undefined if no feature saw the event, so that the duplicate needs an answer of its own. */
const repeatOf = ({ name = "" }: Request, { text, seen }: Answered): string | undefined =>
  seen && (mustRepeat.test(name) ? text : "");

/** A managed entry always gets the whole answer: a user's entry can be one whose answer the host ignores. */
const isExempt = ({ route, dedupe = true }: Request): boolean => route === "query" || isManagedRoute(route) || !dedupe;

/**
 * The mod gives all our entries one route. A project's that starts Node then still differs by this variable. An entry
 * stays the same when a change of config gives it the direct route, or takes that away.
 */
const entryOf = ({ route, env }: Request): string =>
  (route === directRoute ? "claude" : route) + (env.TENTERHOOK_ENTRY ?? "");

const recentEvents = residentCache<{ first?: FirstDelivery }>("daemon.recent-events", 100);

/** In the daemon. The first delivery may have come before it was up. */
export async function deduplicate(request: Request, answer: () => Promise<Answered>): Promise<Answered> {
  if (isExempt(request)) return answer();
  const [entry, hash] = [entryOf(request), shortHash(request.body.trim())];
  const slot = recentEvents(hash, "", () => ({}));
  const { first } = slot;
  const unless = (text: string | undefined): Answered | Promise<Answered> => (text === undefined ? answer() : { text });
  if (first && first.entry !== entry) {
    slot.first = undefined;
    return unless(await first.repeat);
  }
  const answered = claimedAnswer(claimFile(dirsOf(request.env), hash), entry).then(unless);
  slot.first = {
    entry,
    repeat: answered.then(
      (given) => repeatOf(request, given),
      () => undefined,
    ),
  };
  return answered;
}

/** In a hook's own process. */
export async function deduplicateByClaim(request: Request, answer: () => Promise<Answered>): Promise<Answered> {
  if (isExempt(request)) return answer();
  const [entry, file] = [entryOf(request), claimFile(dirsOf(request.env), shortHash(request.body.trim()))];
  const text = claim(file, entry) ? undefined : await claimedAnswer(file, entry);
  if (text !== undefined) return { text };
  const answered = await answer();
  // A rewritten call can hold a file's content or a secret, which must not reach the disk.
  const rewrites = answered.seen && answersOf(answered.seen.outcome, "rewrite").length > 0;
  endClaim(file, entry, rewrites ? undefined : repeatOf(request, answered));
  return answered;
}
