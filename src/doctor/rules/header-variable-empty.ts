import { valueAt } from "../../lib/text/json-edit.ts";
import { beforeBash } from "../examples.ts";
import { keysOf, valueOfKey } from "../file.ts";
import { defineRule } from "../rule.ts";

const http = { type: "http", url: "https://hooks.example.com/check", headers: { Authorization: "Bearer $HOOK_TOKEN" } };

export default defineRule({
  id: "header-variable-empty",
  severity: "error",
  summary: "An `http` header uses a variable that `allowedEnvVars` does not list",
  faulty: beforeBash(http),
  fixed: beforeBash({ ...http, allowedEnvVars: ["HOOK_TOKEN"] }),
  *hook({ kind, node, handler }) {
    const allowed = [handler.allowedEnvVars].flat();
    for (const at of kind === "http" ? keysOf(valueAt(node, "headers")).map(valueOfKey) : []) {
      for (const [, name] of String(at?.value).matchAll(/\$\{?([A-Z_][A-Z\d_]*)/g)) {
        if (!allowed.includes(name))
          yield {
            at,
            message: `$${name} is not in "allowedEnvVars", so the header is sent without it.`,
            fix: `Add "allowedEnvVars": ["${name}"].`,
          };
      }
    }
  },
});
