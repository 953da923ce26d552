import { z } from "zod";
import { duration, listOf, section } from "../../config/section.ts";
import { workspaceToolOf } from "./checks/workspace-tools.ts";
import { defaultMaxRefusals } from "./limit.ts";

const text = z.string().trim().min(1, "it must not be empty");

const inProject = text.refine(
  (path) => !/^([/\\~]|[a-z]:)/i.test(path) && !path.split(/[/\\]/).includes(".."),
  "give a path inside the project, from its top, so that it holds in every worktree",
);

const gate = z
  .strictObject({
    name: text.describe("What the gate is called. A later layer's gate of the same name runs beside it."),
    run: text.optional().describe("The shell command. Exit 0 is a pass."),
    review: text.optional().describe("What a model is to look for in the diff, in place of a command."),
    affected: z
      .boolean()
      .optional()
      .describe("In a workspace, run it only for the packages that changed and for those that depend on them."),
    recheck: z
      .boolean()
      .optional()
      .describe("Also run it in scratch copies, to find old failures and weakened checks. True by default."),
    when: z
      .enum(["changed", "always"])
      .optional()
      .describe("`changed`, the default: when the session changed files. `always`: at every stop, for checks like CI."),
    paths: listOf(inProject)
      .optional()
      .describe("Run only when a changed file matches. `!` in front leaves files out."),
    dir: inProject.optional().describe("The folder to run in."),
    timeout: duration.optional().describe("How long the check may take. 10m by default."),
    requires: listOf(inProject).optional().describe("Files that must exist, by path from the project's top."),
    retry: z.boolean().optional().describe("Run a failed check once more, to tell a flaky one. True by default."),
    report: z
      .enum(["refuse", "post"])
      .optional()
      .describe("`post` lets the turn end, checks in the background, and posts a failure into the session."),
    agents: listOf(text).optional().describe('The types of subagent that must pass it too, or "*" for all.'),
    tasks: z.boolean().optional().describe("Check it when a task is marked as completed. True by default."),
  })
  .refine(
    ({ run, requires, review }) => run ?? review ?? requires?.length,
    "a gate needs `run`, `review` or `requires`",
  )
  .refine(({ run, review }) => !(run && review), "`run` and `review` each need a gate of their own")
  .refine(
    ({ run = "", affected }) => !affected || workspaceToolOf(run),
    "`affected` needs a command for every package: pnpm -r, npm --workspaces, turbo run, nx run-many, go ./... or cargo --workspace",
  );

const gates = z
  .array(gate)
  .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "two gates have the same name")
  .describe("Checks that must pass before the agent may finish.");

const followUp = z.strictObject({
  agents: listOf(text).describe('The types of subagent to ask, or "*" for all.'),
  ask: text.describe("The question."),
});

const done = z
  .strictObject({
    maxRefusals: z
      .int()
      .min(0)
      .max(100)
      .optional()
      .describe("How often the agent is sent back for one prompt. 5 by default; 0 only reports."),
    commit: z
      .union([z.boolean(), text])
      .optional()
      .describe("Commit the session's files once the gates pass: true, or the commit's subject."),
    beforePush: z
      .boolean()
      .optional()
      .describe("Run the gates before a push, a pull request or a publish. True by default."),
    followUps: z.array(followUp).optional().describe("Questions that a subagent is asked once, before it finishes."),
  })
  .describe("What happens when the agent says that it is done.");

export type Gate = z.output<typeof gate>;

declare module "../../config/types.ts" {
  interface Config {
    gates?: Gate[];
    done?: z.output<typeof done>;
  }
}

export const sections = [
  section("gates", gates),
  section("done", done, {
    safeguard: (value) => ({
      ...value,
      ...(Number(value.maxRefusals) < defaultMaxRefusals && { maxRefusals: undefined }),
      ...(value.beforePush === false && { beforePush: undefined }),
    }),
    heldBy: ["gates", "done"],
  }),
];
