import { z } from "zod";
import type { Section } from "./section.ts";

export const schemaOf = (sections: readonly Section[]): z.ZodType<Record<string, unknown>> =>
  z.strictObject(Object.fromEntries(sections.map(({ key, schema }) => [key, schema.optional()])));

/** What editors check a config file against. */
export const jsonSchemaOf = (sections: readonly Section[]): z.core.JSONSchema.JSONSchema => ({
  title: "Tenterhook config",
  ...z.toJSONSchema(schemaOf(sections), { io: "input", target: "draft-7", unrepresentable: "any" }),
});
