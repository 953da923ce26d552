import { z } from "zod";
import { section } from "../../config/section.ts";

const schema = z.strictObject({
  content: z
    .boolean()
    .optional()
    .describe(
      "Also send a hub the diffs of runs and of held writes, and the lines that the gates' findings quote, masked. By default it gets only a diffstat",
    ),
});

declare module "../../config/types.ts" {
  interface Config {
    hub?: z.output<typeof schema>;
  }
}

export const sections = [section("hub", schema, { userOnly: true })];
