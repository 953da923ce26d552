import { z } from "zod";
import { section } from "../../config/section.ts";

declare module "../../config/types.ts" {
  interface Config {
    checkpoint?: boolean;
  }
}

export const sections = [
  section(
    "checkpoint",
    z.boolean().describe("Save each turn's changes, so that `tenterhook undo` can go back to before or after it."),
  ),
];
