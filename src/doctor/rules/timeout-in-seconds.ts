import { valueAt } from "../../lib/text/json-edit.ts";
import { guard, inGemini, on } from "../examples.ts";
import { defineRule, rewrite } from "../rule.ts";

export default defineRule({
  id: "timeout-in-seconds",
  severity: "error",
  summary: "Gemini CLI reads a timeout as milliseconds",
  hosts: ["gemini"],
  faulty: inGemini(on("BeforeTool", { command: `sleep 0.2; ${guard}`, timeout: 30 })),
  fixed: inGemini(on("BeforeTool", { command: `sleep 0.2; ${guard}`, timeout: 30000 })),
  *hook({ file, node }) {
    const at = valueAt(node, "timeout");
    if (at?.type !== "number" || at.value <= 0 || at.value > 600) return;
    yield {
      at,
      severity: at.value > 120 ? "warning" : undefined,
      message: `Gemini CLI reads the timeout as milliseconds, so the hook is killed after ${at.value} ms and the action goes ahead.`,
      fix: `For seconds, write ${at.value * 1000}.`,
      repair: at.value > 120 ? undefined : rewrite(file, at, String(at.value * 1000)),
    };
  },
});
