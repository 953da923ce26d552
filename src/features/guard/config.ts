import { z } from "zod";
import { listOf, section } from "../../config/section.ts";
import { didYouMean } from "../../lib/text/suggest.ts";
import { nameFits } from "../../lib/text/wildcards.ts";
import type { Example } from "../../sdk/hook.ts";
import { builtInRules } from "./rules/index.ts";

const text = z.string().trim().min(1).max(1000);
const texts = listOf(text).optional();

const expected = { expect: z.enum(["pass", "allow", "ask", "deny", "block"]) };
const example: z.ZodType<Example> = z.union([
  z.strictObject({ shell: z.string(), ...expected }),
  z.strictObject({ read: z.string(), ...expected }),
  z.strictObject({ write: z.string(), content: z.string().optional(), ...expected }),
  z.strictObject({ event: z.record(z.string(), z.unknown()), ...expected }),
]);

const ids = builtInRules.map(({ id }) => id);

const rule = z
  .strictObject({
    id: text.describe(
      "A name of your own or, with no match, tool, path or content, the built-in rules to set, such as git.*",
    ),
    match: texts.describe("Commands, such as `npm install` or `git push --force|-f`"),
    tool: texts.describe("Tools' names, such as WebFetch or mcp__github__*"),
    path: texts.describe("Files that the call reads or changes"),
    access: z
      .enum(["read", "write"])
      .optional()
      .describe("Only when the call reads, or only when it changes, a `path`"),
    content: texts.describe("Text in a line that is added to a file, such as `as any`, with `*` and `a|b`"),
    verdict: z.enum(["deny", "ask", "allow", "off"]),
    reason: text.optional().describe("What the model is told"),
    examples: z.array(example).optional().describe("Calls and their verdicts, for `tenterhook test`"),
  })
  .superRefine(({ id, match, tool, path, access, content, verdict }, context) => {
    const fault = (key: string, message: string): void => context.addIssue({ code: "custom", path: [key], message });
    if (!(match || tool || path || content) && !ids.some((each) => nameFits(id, each)))
      fault("id", `"${id}" has no match, tool, path or content, and is no built-in rule.${didYouMean(id, ids)}`);
    if (access && !path && !content) fault("access", "access needs a path, to say which files it is about.");
    if (content && access === "read") fault("access", "content is about what is written, so access cannot be read.");
    if (content && (verdict === "allow" || verdict === "off"))
      fault("verdict", "A rule with content can only deny or ask.");
    if (content?.some((text) => text.includes("\n"))) fault("content", "content is matched within one line.");
    const compound = match?.find((pattern) => / (&&|\|\|?|;) |^\//.test(pattern) && !/^\/\w+\/\w/.test(pattern));
    if (compound)
      fault("match", `"${compound}" is not one command. Write a program and its words, such as "git push --force".`);
  });

const guard = z
  .strictObject({
    protect: texts.describe("Files that no tool may change"),
    secrets: texts.describe("Files that no tool may read or change"),
    noPush: texts
      .refine(
        (names) => !names?.some((name) => /\s/.test(name)),
        "A branch's name has no spaces. Write a list, as in [main, master]",
      )
      .describe("Branches that the agent may not push to"),
    forbidden: texts.describe("Strings that a prompt may not hold"),
    rules: z.array(rule).optional(),
  })
  .describe("What the guard stops, beyond its built-in rules");

export type UserRule = z.infer<typeof rule>;

declare module "../../config/types.ts" {
  interface Config {
    guard?: z.infer<typeof guard>;
  }
}

/** Setting a built-in rule to `ask` may turn it down. */
const tightens = ({ verdict, match, tool, path, content }: UserRule): boolean =>
  verdict === "deny" || (verdict === "ask" && Boolean(match || tool || path || content));

const tightening = (value: z.infer<typeof guard>): z.infer<typeof guard> =>
  value.rules ? { ...value, rules: value.rules.filter(tightens) } : value;

// Beside a project's config, personal layers are limited rule by rule, in team-rules.ts.
export const sections = [section("guard", guard, { tightening, safeguard: tightening, heldBy: [] })];
