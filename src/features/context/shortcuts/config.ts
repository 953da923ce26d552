import { z } from "zod";
import { bareText, sourceFields, withOneSource } from "../../../config/script.ts";
import { section } from "../../../config/section.ts";
import type { Source } from "../source.ts";

declare module "../../../config/types.ts" {
  interface Config {
    shortcuts?: Record<string, Source>;
  }
}

const shortcuts = z
  .record(z.string(), z.union([bareText, withOneSource(z.strictObject(sourceFields))]))
  .superRefine((all, context) => {
    for (const name of Object.keys(all).filter((key) => !/^@?[\p{L}\p{N}_-]+$/u.test(key))) {
      context.addIssue({ code: "custom", path: [name], message: "name a shortcut with letters, digits, - and _" });
    }
  })
  .describe("What the model is given when a prompt holds @name.");

export const sections = [section("shortcuts", shortcuts)];
