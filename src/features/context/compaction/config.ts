import { z } from "zod";
import { script } from "../../../config/script.ts";
import { listOf, section } from "../../../config/section.ts";

const condition = z
  .strictObject({
    name: z.string().trim().min(1).describe('What is going on, such as "a migration is half done".'),
    exists: z.string().min(1).optional().describe("It holds while this path, from the project's top, exists."),
    run: script.optional().describe("It holds while this command exits 0."),
    trigger: z.enum(["manual", "auto"]).optional().describe("Refuse only /compact, or only the host's own compaction."),
  })
  .refine(({ exists, run }) => !exists !== !run, "give one of exists and run");

const settings = z
  .strictObject({
    keepTranscript: z.boolean().optional().describe("Copy the transcript to the state folder first."),
    refuseWhile: listOf(condition).optional().describe("Conditions under which the conversation is not compacted."),
  })
  .describe("What happens before a conversation is compacted.");

export type Condition = z.output<typeof condition>;

declare module "../../../config/types.ts" {
  interface Config {
    compaction?: z.output<typeof settings>;
  }
}

export const sections = [section("compaction", settings)];
