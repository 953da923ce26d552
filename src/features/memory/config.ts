import { z } from "zod";
import { type Section, section } from "../../config/section.ts";

const schema = z
  .strictObject({
    budget: z
      .int()
      .min(500)
      .max(9000)
      .optional()
      .describe("The most characters that a session gets at its start. 4000 by default."),
    inject: z.boolean().optional().describe("Set to false to give sessions no notes. Search still works."),
    handover: z.boolean().optional().describe("Set to false to say nothing of the last session in this worktree."),
  })
  .describe("What sessions are given from the vault of notes.");

declare module "../../config/types.ts" {
  interface Config {
    memory?: z.infer<typeof schema>;
  }
}

export const sections: Section[] = [section("memory", schema)];
