import type * as Record from "./record.ts";

export { notePass, recordOf } from "./asked.ts";
export { isRunsSession } from "./parking.ts";
export { presenceFile, statusSince } from "./presence.ts";
export { type CallOutcome, headlineOf } from "./state.ts";

export const closeSession: typeof Record.closeSession = async (...args) =>
  (await import("./record.ts")).closeSession(...args);
