import { onTestFinished } from "vitest";
import { createSandbox } from "./sandbox.ts";

export { shellEvent, verdictOf } from "./sandbox.ts";

/** A sandbox that is removed, daemon and all, when the current test ends. */
export function sandbox(options = {}) {
  const box = createSandbox(options);
  onTestFinished(box.remove);
  return box;
}
