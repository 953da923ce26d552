import { eventNames } from "../../contract/table.ts";
import type { Host } from "../host.ts";
import { fromFacts } from "../translate.ts";
import { decode, sample } from "./decode.ts";
import { encode } from "./encode.ts";
import facts from "./facts.ts";
import { entries } from "./register.ts";

export const claude: Host = {
  ...fromFacts(facts),
  events: Object.fromEntries(eventNames.map((name) => [name, name])),
  canAsk: true,
  replaces: "all",
  decode,
  encode,
  sample,
  callsBeside: async (call, event) => (await import("./transcript.ts")).callsBeside(call, event),
  lastFailedCall: async (event) => (await import("./transcript.ts")).lastFailedCall(event),
  editRecords: async (...args) => (await import("./records.ts")).editRecords(...args),
  editFiles: async (...args) => (await import("./records.ts")).editFiles(...args),
  trapFailures: async (...args) => (await import("./exit-trap.ts")).trapFailures(...args),
  entries,
  timeoutMs: ({ timeout = 600 }) => Number(timeout) * 1000,
};
