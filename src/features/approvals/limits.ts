import type { Config } from "../../config/types.ts";

const hourMs = 3_600_000;

export const maxWaitMs = 7 * 24 * hourMs;

export const waitMsOf = ({ approvals }: Config): number =>
  Math.min(approvals?.wait ?? 8 * hourMs, approvals?.waitAtMost ?? maxWaitMs);
