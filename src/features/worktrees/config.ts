import { z } from "zod";
import { script } from "../../config/script.ts";
import { duration, listOf, section } from "../../config/section.ts";

const settings = z
  .strictObject({
    setup: listOf(script)
      .optional()
      .describe("Commands to run in a new worktree. $TENTERHOOK_MAIN is the main checkout."),
    cleanup: listOf(script).optional().describe("Commands to run in a worktree before it is removed."),
    base: z
      .string()
      .regex(/^[^-\s]\S*$/, "name a branch or a commit")
      .optional()
      .describe("What a new worktree starts from. By default origin/HEAD, or HEAD where there is none."),
    timeout: duration.optional().describe("How long the commands may take in all. 10m by default."),
  })
  .describe("Set up and clean up the worktrees that the host asks for.");

declare module "../../config/types.ts" {
  interface Config {
    worktrees?: z.output<typeof settings>;
  }
}

export const sections = [section("worktrees", settings)];
