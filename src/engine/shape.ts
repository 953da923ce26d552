import { isRecord } from "../lib/text/text.ts";

/** What a JSON value must be. The host checks with zod, which takes longer to load than `lint` may. */
export interface Shape {
  expected: string;
  fits(value: unknown): boolean;
  required?: true;
}

export const text: Shape = { expected: "a string", fits: (value) => typeof value === "string" };
export const flag: Shape = { expected: "true or false", fits: (value) => typeof value === "boolean" };
export const object: Shape = { expected: "an object", fits: isRecord };
export const list: Shape = { expected: "a list", fits: Array.isArray };
export const anything: Shape = { expected: "anything", fits: () => true };

export const texts: Shape = {
  expected: "a list of strings",
  fits: (value) => Array.isArray(value) && value.every(text.fits),
};

export const oneOf = (...choices: string[]): Shape => ({
  expected: `one of ${choices.map((choice) => `"${choice}"`).join(", ")}`,
  fits: (value) => choices.some((choice) => choice === value),
});

export const required = (shape: Shape): Shape => ({ ...shape, required: true });

/** The fields of `value` that do not fit. Unknown fields are ignored, as the host ignores them. */
export function invalidFields(
  value: Record<string, unknown>,
  shapes: Record<string, Shape>,
): { key: string; missing: boolean; message: string }[] {
  return Object.entries(shapes).flatMap(([key, shape]) => {
    const missing = value[key] === undefined;
    if (missing ? !shape.required : shape.fits(value[key])) return [];
    return [{ key, missing, message: `"${key}" ${missing ? "is missing. It " : ""}must be ${shape.expected}.` }];
  });
}
