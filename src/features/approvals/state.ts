import { describeDiffstat } from "../../lib/text/diffstat.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import type { HeldCall } from "./table.ts";

/** The part of a call's record that says what came of it. A result from an earlier release has only the first two. */
export type CallOutcome = Pick<HeldCall, "state" | "decidedBy"> & Partial<Pick<HeldCall, "via" | "ran" | "usedAt">>;

const places = { page: " on the page", link: " through a link", command: " on the command line" } as Record<
  string,
  string
>;

/** Such as `approved by ana on the page`. */
export function describeState({ state, decidedBy, via = "" }: CallOutcome): string {
  if (state !== "approved" && state !== "denied") return state;
  if (via === "host") return state === "approved" ? "allowed by the host" : "refused by the host, with nobody asked";
  if (via === "terminal") return `${state === "approved" ? "allowed" : "refused"} at the terminal by ${decidedBy}`;
  if (via === "allow") return `let through with \`tenterhook allow\` by ${decidedBy}`;
  const namesPlace = /\(page\)$|^ntfy button$|'s link$/.test(decidedBy);
  return `${state} by ${decidedBy}${(!namesPlace && places[via]) || ""}`;
}

/** Until its session has taken an answer, that has done nothing. */
export const isUntaken = ({ state, usedAt }: CallOutcome): boolean =>
  usedAt === null && (state === "approved" || state === "denied");

/** What a person is told whose answer is stored but may come to nothing. Empty if there is no such doubt. */
export function whyUnconfirmed(call: HeldCall): string {
  const { machine, run, facts } = call;
  if (!isUntaken(call) || !(machine || facts.prompted)) return "";
  if (run)
    return `The run takes it as it resumes. If its process is gone, pick it up${machine && ` on ${machine}`} with \`tenterhook run --resume ${run}\`.`;
  const unless = facts.prompted ? "nobody answers at its terminal first" : "the call still waits there";
  return `${machine ? `The machine ${machine}` : "The session"} has not taken this answer, and may be out of reach. It counts only if ${unless}.`;
}

/** The answer, and whether the call ran as far as that is known. */
export function describeOutcome(call: CallOutcome): string {
  const { state, via, ran } = call;
  const unseen = isUntaken(call)
    ? "its session has yet to take that"
    : state === "approved" && "its end has not been seen";
  const end = typeof ran === "boolean" ? (ran ? "it ran" : "it did not run") : via && unseen;
  return end ? `${describeState(call)}; ${end}` : describeState(call);
}

/** What a person is told whose answer did not count. */
export const describeTooLate = (call: HeldCall): string =>
  `Too late: ${describeOutcome(call)}.${call.state === "withdrawn" && call.note ? ` ${call.note}` : ""}`;

/** The call, or of a long one the part that matters. */
export const headlineOf = ({ summary, facts }: Pick<HeldCall, "summary" | "facts">): string => facts.cause ?? summary;

/** The gates' state and the diffstat, a line each, where the call has them. */
export const factLinesOf = ({ facts: { gates, files, filesChanged } }: Pick<HeldCall, "facts">): string[] => [
  ...(gates ? [`Gates: ${gates}`] : []),
  ...(files ? [describeDiffstat(files, filesChanged)] : []),
];

/** How long the call was given, without the moments that holding it took. */
export function describeWait({ at, expiresAt }: Pick<HeldCall, "at" | "expiresAt">): string {
  const step = expiresAt - at > 600_000 ? 60_000 : 1000;
  return formatDuration(Math.ceil((expiresAt - at) / step) * step);
}
