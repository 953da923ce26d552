import { z } from "zod";
import { globs, script } from "../../config/script.ts";
import { duration, listOf, section } from "../../config/section.ts";

const files = globs.describe("The files that it is for.");

const settings = z.strictObject({
  auto: z
    .boolean()
    .optional()
    .describe("Use Prettier, Biome, Oxfmt, dprint, Ruff, Black, gofmt or rustfmt where the project has it."),
  commands: listOf(z.strictObject({ files, run: script.describe("Formats the file in place.") }))
    .optional()
    .describe("Formatters by glob. One that matches takes the place of `auto`."),
  lint: listOf(
    z
      .strictObject({
        files,
        run: script.optional().describe("Runs after each edit. If it fails, the model reads its output."),
        fix: script.optional().describe("Runs when the agent stops, on the files that it edited."),
      })
      .refine(({ run, fix }) => run ?? fix, "give run, fix or both"),
  )
    .optional()
    .describe("Linters by glob."),
  fix: z.boolean().optional().describe("Set to false for no lint fixes when the agent stops."),
  timeout: duration.optional().describe("How long one formatter or linter may take. 30s by default."),
});

export type FormatSettings = z.output<typeof settings>;

declare module "../../config/types.ts" {
  interface Config {
    format?: FormatSettings;
  }
}

const word = z
  .union([z.enum(["auto", "off"]), z.boolean()])
  .transform((value) => ({ auto: value === "auto" || value === true }));

export const sections = [
  section<FormatSettings>("format", z.union([word, settings]).describe("Format each file that the agent edits.")),
];
