import type { Feature } from "../sdk/feature.ts";
import approvals from "./approvals/index.ts";
import guard from "./guard/index.ts";
import log from "./log/index.ts";
import notices from "./notices/index.ts";
import notify from "./notify/index.ts";
import status from "./status/index.ts";

/** In the order in which they run. */
export const features: readonly Feature[] = [notices, guard, approvals, status, notify, log];
