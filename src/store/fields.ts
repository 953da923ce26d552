import { z } from "zod";
import { attempt } from "../lib/errors.ts";
import { clip } from "../lib/text/text.ts";

// The parts of a row's schema. A table's declaration is handed them, so that a hook that writes a row never loads zod.

export { z };

/** PostgreSQL stores no NUL, so it is kept as the escape that a person would be shown. */
const withoutNul = (given: string): string => given.replaceAll("\0", "\\u0000");

/** Text that is refused past the limit. */
export const text = (limit: number): z.ZodType<string> => z.string().max(limit).overwrite(withoutNul);

/** Text that is cut to the limit, so that a long report is not lost. */
export const clipped = (limit: number): z.ZodType<string> =>
  z.string().overwrite((given) => clip(withoutNul(given), limit));

export const time = z.int().nonnegative().describe("Milliseconds since 1970");
// The API's description would call `z.int32()` a plain number.
export const count = z
  .int()
  .nonnegative()
  .max(2 ** 31 - 1);
export const name = clipped(100);
// With the other columns of its index, this stays under PostgreSQL's limit for an entry.
export const path = clipped(600);
export const prose = clipped(20_000);
export const machine = name.describe("The name of the token that reported it; empty for the server's own machine");

/** Where a row comes from. */
export interface Origin {
  /** Empty here; on a hub, the machine that reported it. */
  machine: string;
  host: string;
  session: string;
  /** The top of the worktree. */
  project: string;
}

/** A row that says what happened at one moment. */
export interface Occurrence extends Origin {
  id: string;
  at: number;
}

export const origin = { machine, host: name, session: name, project: path };
export const fileStat = z.object({ path: clipped(5000), added: count, removed: count, binary: z.boolean() });
export const jsonList = z
  .string()
  .refine((json) => Array.isArray(attempt(() => JSON.parse(json))), "expected a JSON list");
