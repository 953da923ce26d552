import { z } from "zod";
import { section } from "../../../config/section.ts";
import { defaultMaxFiles } from "./limit.ts";

const batch = z
  .strictObject({
    maxFiles: z
      .union([z.int().min(1, "it must be at least 1, or `off`"), z.literal("off")])
      .optional()
      .describe("End the turn when one batch of tool calls writes more files than this. 20 by default."),
  })
  .describe("A limit on what one reply of the model may write.");

declare module "../../../config/types.ts" {
  interface Config {
    batch?: z.output<typeof batch>;
  }
}

const tightening = (value: z.output<typeof batch>): z.output<typeof batch> | undefined =>
  Number(value.maxFiles) <= defaultMaxFiles ? value : undefined;

// The lowest limit of all layers counts, so a personal one cannot lift the project's.
export const sections = [section("batch", batch, { tightening, safeguard: tightening, heldBy: [] })];
