import { z } from "zod";
import { bareText, sourceFields, withOneSource } from "../../config/script.ts";
import { listOf, section } from "../../config/section.ts";
import type { Source } from "./source.ts";

export type ContextEntry = Source & { folder?: string[] };

declare module "../../config/types.ts" {
  interface Config {
    context?: ContextEntry[];
  }
}

const folder = z
  .string()
  .transform((path) =>
    path
      .replaceAll("\\", "/")
      .split("/")
      .filter((part, index, parts) => part && part !== "." && !(/^\*\*?$/.test(part) && index === parts.length - 1))
      .join("/"),
  )
  .refine(
    (path) => path && !/\*|^~|(^|\/)\.\.(\/|$)/.test(path),
    "name a folder inside the project, from its top, without globs",
  );

const entry = z.strictObject({
  ...sourceFields,
  folder: listOf(folder).optional().describe("Give it when the agent first works in this folder, not at the start."),
});

export const sections = [
  section<ContextEntry[]>(
    "context",
    listOf<ContextEntry>(z.union([bareText, withOneSource(entry)])).describe(
      "What the model is told at a session's start, or in a folder.",
    ),
  ),
];
