import * as v from "valibot";
import { attempt } from "../lib/errors.ts";
import { readJson } from "../lib/fs/files.ts";

// Stored JSON is checked where it is read, and a value of the wrong shape counts as damaged. Hooks read it, so the
// schemas are valibot's, which cost a small part of what zod does to load. Keys that a schema does not name are kept.

export type Stored<T> = v.GenericSchema<T>;

/** One of a set of words. Any text passes, since a later version may have added to the set. */
export const word = <T extends string>(): Stored<T> => v.custom<T>((value) => typeof value === "string");

const checked = <T>(schema: Stored<T>, value: unknown): T | undefined => (v.is(schema, value) ? value : undefined);

/** Undefined for a file that is missing or damaged. */
export const readStored = <T>(schema: Stored<T>, file: string): T | undefined => checked(schema, readJson(file));

/** Undefined for a text that is damaged. */
export const parseStored = <T>(schema: Stored<T>, text: string): T | undefined =>
  checked(
    schema,
    attempt(() => JSON.parse(text)),
  );

/** Leaves out the damaged ones. */
export const intact = <T>(schema: Stored<T>, values: unknown[]): T[] => values.filter((value) => v.is(schema, value));
