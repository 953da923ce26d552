import { Cron } from "croner";
import { z } from "zod";
import { duration, section } from "../config/section.ts";
import { attempt, messageOf } from "../lib/errors.ts";

const text = z.string().trim().min(1, "it must not be empty");

const cron = text.superRefine((pattern, context) => {
  const fault = (cause: string): void =>
    context.addIssue({ code: "custom", message: `"${pattern}" is not a cron time like "0 3 * * 1-5": ${cause}` });
  try {
    if (!new Cron(pattern).nextRun()) fault("it never comes");
  } catch (error) {
    fault(messageOf(error).replace(/^\w+: /, ""));
  }
});

const schedule = z.strictObject({
  name: text.describe("What its results are called"),
  cron: cron.describe("When it runs, as in a crontab"),
  timezone: text
    .refine(
      (timeZone) => attempt(() => new Intl.DateTimeFormat("en", { timeZone })),
      "give a time zone like Europe/Berlin",
    )
    .optional()
    .describe("The machine's own by default"),
  dir: text.regex(/^(~$|~?\/|[a-z]:[/\\])/i, "give the whole path, or one from ~").describe("The folder to run in"),
  prompt: text.describe("The task"),
  flags: z
    .array(z.union([z.string(), z.number()]).transform(String))
    .optional()
    .describe("Flags for Claude Code"),
  timeout: duration.optional().describe("End a run after this long, waits for approval included"),
  budget: z.number().positive().optional().describe("End a run once it has cost this many dollars"),
  worktree: z
    .boolean()
    .optional()
    .describe("Give each run a worktree and a branch. By default, only beside another run"),
  allowReplies: z.boolean().optional().describe("Let the hub's approvers reply to its runs, stop them and resume them"),
  catchUp: duration.optional().describe("How late a missed run may still start. 1h by default"),
});

export type Schedule = z.output<typeof schedule>;

declare module "../config/types.ts" {
  interface Config {
    schedules?: Schedule[];
  }
}

const schedules = z
  .array(schedule)
  .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "two schedules have the same name")
  .describe("Runs that `tenterhook serve` starts");

export const sections = [section("schedules", schedules, { userOnly: true })];
