import { z } from "zod";
import { heldCallRow } from "../features/approvals/table.ts";
import { receiptRow } from "../features/gates/table.ts";
import { decisionRow } from "../features/log/table.ts";
import { sessionRow } from "../features/status/table.ts";
import { resultRow } from "../runs/table.ts";
import * as fields from "../store/fields.ts";

export const heldCall = heldCallRow(fields);
export const session = sessionRow(fields);
export const decision = decisionRow(fields).extend({
  outcome: heldCall
    .pick({ state: true, decidedBy: true, via: true, ran: true, usedAt: true, note: true })
    .extend({ cause: z.string().optional() })
    .optional()
    .describe("Who answered where, and whether the call ran"),
});
export const receipt = receiptRow(fields);
export const result = resultRow(fields);

/** What a machine says of a call that it wants held. */
export const askedCall = heldCall
  .pick({
    host: true,
    session: true,
    pid: true,
    run: true,
    project: true,
    cwd: true,
    call: true,
    fingerprint: true,
    summary: true,
    reason: true,
    facts: true,
  })
  .extend({
    id: z
      .string()
      .regex(/^[\da-f]{12}$/)
      .optional()
      .describe("The id that the machine knows it by"),
  });

/** For a query, where every value is text. */
export const number = z.coerce.number().int().nonnegative();
export const limit = (usual: number, most = 1000): z.ZodType<number> =>
  number
    .overwrite((asked) => Math.min(asked, most))
    .default(usual)
    .describe(`At most ${most} are given`);
