import { z } from "zod";
import { section } from "../../../config/section.ts";

const teammates = z
  .strictObject({
    maxNudges: z
      .int()
      .min(0)
      .max(100)
      .optional()
      .describe("How often a teammate is sent back to work without completing a task. 3 by default; 0 is off."),
  })
  .describe("Keeps teammates at work while the shared task list holds some for them.");

declare module "../../../config/types.ts" {
  interface Config {
    teammates?: z.output<typeof teammates>;
  }
}

export const sections = [section("teammates", teammates)];
