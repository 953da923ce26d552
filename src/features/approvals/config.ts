import { z } from "zod";
import { duration, listOf, section } from "../../config/section.ts";
import { maxWaitMs } from "./limits.ts";

const pattern = z
  .string()
  .trim()
  .min(1, "A pattern cannot be empty.")
  .refine((text) => !/^\w+\(.*\)$/s.test(text), "Write the command alone, such as `npm publish`, with no Bash(...).");

const schema = z.strictObject({
  hold: listOf(pattern).optional().describe("Commands, or tools' names, that wait for a person's approval"),
  pass: listOf(pattern).optional().describe("What may publish or send under `tenterhook run` without being held"),
  wait: duration
    .refine((ms) => ms <= maxWaitMs, "A call can wait for 7d at most.")
    .optional()
    .describe("How long a held call waits before it is denied. 8h by default"),
  url: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("Where your phone reaches `ui` or `serve`, for the links in notifications"),
});

/** `waitAtMost` is the `wait` of a project that is not trusted: it may shorten the wait, and no more. */
type Approvals = z.infer<typeof schema> & { waitAtMost?: number };

declare module "../../config/types.ts" {
  interface Config {
    approvals?: Approvals;
  }
}

export const sections = [
  section<Approvals>("approvals", schema, {
    tightening: ({ hold, wait }) => ({ hold, waitAtMost: wait }),
    safeguard: ({ pass: _, ...rest }) => rest,
    heldBy: [],
  }),
];
