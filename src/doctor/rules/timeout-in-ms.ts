import { formatDuration } from "../../lib/text/duration.ts";
import { valueAt } from "../../lib/text/json-edit.ts";
import { beforeBash, guard } from "../examples.ts";
import { defineRule, rewrite } from "../rule.ts";

export default defineRule({
  id: "timeout-in-ms",
  severity: "warning",
  summary: "A timeout looks like milliseconds, but is read as seconds",
  hosts: ["claude", "codex", "copilot", "cursor"],
  faulty: beforeBash({ command: guard, timeout: 5000 }),
  fixed: beforeBash({ command: guard, timeout: 5 }),
  *hook({ file, node }) {
    const at = valueAt(node, "timeout") ?? valueAt(node, "timeoutSec");
    // Long waits that are meant come as 1800, 3600 or 86400.
    if (at?.type !== "number" || at.value < 1000 || at.value % 500) return;
    const seconds = at.value / 1000;
    yield {
      at,
      message: `The timeout is in seconds, not milliseconds, so ${at.value} lets a hung hook go on for ${formatDuration(at.value * 1000)}.`,
      fix: `Write ${seconds}.`,
      repair: rewrite(file, at, String(seconds)),
    };
  },
});
