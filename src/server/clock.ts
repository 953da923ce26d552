import { z } from "zod";
import { time } from "../store/fields.ts";

const minute = 60_000;

/** What to add to a machine's times. In whole minutes, so that a batch which is sent again gets the same times. */
export const skewOf = (machineNow: number | undefined): number =>
  machineNow === undefined || Math.abs(Date.now() - machineNow) < minute
    ? 0
    : Math.round((Date.now() - machineNow) / minute) * minute;

/** The value with each time in it moved. A time of 0 stands for none, and stays. */
export function withTimesMoved(schema: z.ZodType, value: unknown, skewMs: number): unknown {
  if (!skewMs || !value) return value;
  if (schema === time) return Math.max(1, Number(value) + skewMs);
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable || schema instanceof z.ZodDefault)
    return withTimesMoved(schema.unwrap() as z.ZodType, value, skewMs);
  if (schema instanceof z.ZodArray)
    return (value as unknown[]).map((item) => withTimesMoved(schema.element as z.ZodType, item, skewMs));
  if (!(schema instanceof z.ZodObject)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [key, withTimesMoved(schema.shape[key], field, skewMs)]),
  );
}
