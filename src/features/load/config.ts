import { z } from "zod";
import { type Section, section } from "../../config/section.ts";

const schema = z
  .strictObject({
    offers: z.boolean().optional().describe("Offer a reset at a stop when the load is high. Off by default."),
    threshold: z.int().min(1).max(100).optional().describe("The load that earns an offer. 50 by default."),
  })
  .describe("The load index.");

declare module "../../config/types.ts" {
  interface Config {
    load?: z.infer<typeof schema>;
  }
}

export const sections: Section[] = [section("load", schema)];
