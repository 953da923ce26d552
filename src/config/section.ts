import { z } from "zod";
import { parseDuration } from "../lib/text/duration.ts";

/** One top-level key of the config. */
export interface Section {
  key: string;
  /** Must give plain JSON. Leave defaults to the feature: a default here would override an earlier layer's value. */
  schema: z.ZodType;
  /** The part of a value that only tightens, and so applies in a project before `trust`. Nothing, by default. */
  tightening?(value: unknown): unknown;
  /**
   * Marks a key that can weaken a protection, and gives the part of a value that does not. Beneath a managed layer only
   * that part applies.
   */
  safeguard?(value: unknown): unknown;
  /** Where the project's config sets one of these keys, personal layers give only the `safeguard` part. By default, this key. */
  heldBy?: string[];
  /** Projects may not set it, trusted or not. */
  userOnly?: boolean;
}

export function section<T>(
  key: string,
  schema: z.ZodType<T>,
  options: Pick<Section, "heldBy" | "userOnly"> & {
    tightening?(value: T): T | undefined;
    safeguard?(value: T): T | undefined;
  } = {},
): Section {
  return { key, schema, ...options };
}

/** `90s`, `8h` or a number of seconds, as milliseconds. */
export const duration = z.union([z.string(), z.number()]).transform((value, context) => {
  const ms = typeof value === "number" ? value * 1000 : parseDuration(value);
  if (ms !== undefined && ms > 0) return ms;
  context.addIssue({ code: "custom", message: `"${value}" is not a duration. Write it like 90s, 10m or 8h.` });
  return z.NEVER;
});

/** A list, or one item standing for a list of one. */
export const listOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z.union([z.array(item), item]).transform((value) => (Array.isArray(value) ? value : [value]));
