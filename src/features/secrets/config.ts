import { z } from "zod";
import { listOf, section } from "../../config/section.ts";

const settings = z.strictObject({
  enabled: z.boolean().optional().describe("Set to false to show the model every output as it is."),
  ignore: listOf(z.string().trim().min(1))
    .optional()
    .describe("Names that are no secrets, as a mask gives them: a variable, a file, or a format such as jwt."),
});

type MaskingSettings = z.output<typeof settings>;

declare module "../../config/types.ts" {
  interface Config {
    masking?: MaskingSettings;
  }
}

const onOrOff = z.boolean().transform((enabled) => ({ enabled }));

export const sections = [
  section<MaskingSettings>("masking", z.union([onOrOff, settings]).describe("Mask secrets in what the model reads."), {
    safeguard: ({ enabled }) => (enabled ? { enabled } : undefined),
    heldBy: [],
  }),
];
