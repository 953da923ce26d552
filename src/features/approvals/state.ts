import { formatDuration } from "../../lib/text/duration.ts";
import type { HeldCall } from "./table.ts";

/** Such as `approved by ana@laptop`. */
export const describeState = ({ state, decidedBy }: Pick<HeldCall, "state" | "decidedBy">): string =>
  state === "approved" || state === "denied" ? `${state} by ${decidedBy}` : state;

/** How long the call was given, without the moments that holding it took. */
export function describeWait({ at, expiresAt }: Pick<HeldCall, "at" | "expiresAt">): string {
  const step = expiresAt - at > 600_000 ? 60_000 : 1000;
  return formatDuration(Math.ceil((expiresAt - at) / step) * step);
}
