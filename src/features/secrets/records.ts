import { hide, maskFor } from "../../lib/secrets/mask.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { finderFor } from "./finder.ts";
import { wasShownMask } from "./shown.ts";

/** Masks the copies that the host keeps of outputs. It searches them only if a secret turned up, but for jobs' files. */
export async function maskRecords(context: FeatureContext<"Stop" | "SessionEnd">): Promise<void> {
  const find = await finderFor(context);
  const mask = async (text: string): Promise<string> => hide(text, await find(text), maskFor);
  await context.editJobFiles(mask);
  if (wasShownMask(context)) await context.editRecords(mask);
}
