import { eventNames } from "../../contract/table.ts";
import type { Host } from "../host.ts";
import { decode, sample } from "./decode.ts";
import { encode } from "./encode.ts";
import { entries, settingsFile } from "./register.ts";

export const claude: Host = {
  name: "claude",
  title: "Claude Code",
  program: "claude",
  events: Object.fromEntries(eventNames.map((name) => [name, name])),
  canAsk: true,
  mergesDuplicates: true,
  decode,
  encode,
  sample,
  callsBeside: async (call, event) => (await import("./batch.ts")).callsBeside(call, event),
  settingsFile,
  entries,
  timeoutMs: ({ timeout = 600 }) => Number(timeout) * 1000,
};
