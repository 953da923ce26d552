import type { HeldCall } from "../store/approvals.ts";

/** Such as `approved by ana@laptop`. */
export const describeState = ({ state, decidedBy }: Pick<HeldCall, "state" | "decidedBy">): string =>
  state === "approved" || state === "denied" ? `${state} by ${decidedBy}` : state;
