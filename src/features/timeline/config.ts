import { z } from "zod";
import { listOf, section } from "../../config/section.ts";

declare module "../../config/types.ts" {
  interface Config {
    timeline?: boolean | { exclude?: string[] };
    checkpoint?: boolean;
  }
}

const exclude = listOf(z.string().min(1))
  .optional()
  .describe("Files and folders that are never saved, written as in `.gitignore`.");

export const sections = [
  section(
    "timeline",
    z
      .union([z.boolean(), z.strictObject({ exclude })])
      .describe("Save every version of every file, for `tenterhook undo`. On by default."),
    { safeguard: (value) => value === true || undefined },
  ),
  section(
    "checkpoint",
    z.boolean().describe("Mark each turn, so that `tenterhook undo` can go back to before or after it."),
  ),
];
