import { realpathSync } from "node:fs";
import { attempt } from "../../lib/errors.ts";
import { lazy } from "../../lib/memo.ts";
import { beforeBash } from "../examples.ts";
import { quote } from "../questions.ts";
import { defineRule, type Example } from "../rule.ts";

const shIsDash = lazy(() => /dash$/.test(attempt(() => realpathSync("/bin/sh")) ?? ""));

const test = (condition: string): Example =>
  beforeBash(`if ${condition}; then echo 'Blocked: no deploys' >&2; exit 2; fi`);

export default defineRule({
  id: "bash-syntax",
  severity: "error",
  summary: "Bash syntax is run by `sh`",
  faulty: test('[[ "$(cat)" == *deploy* ]]'),
  fixed: test("grep -q deploy"),
  *hook({ sources, file }) {
    for (const source of sources.filter(({ language }) => language === "sh")) {
      const found = source.bashisms.find(({ mild }) => !mild) ?? source.bashisms[0];
      if (!found) continue;
      yield {
        at: source.place(found.at),
        // Where `sh` is bash, as on macOS, it works.
        severity: !found.mild && file.inPlace && shIsDash() ? undefined : "warning",
        message: `${quote(found.syntax)} is bash syntax, but this is run by /bin/sh. Where that is dash, as on Debian and Ubuntu, it ${found.inDash}.`,
        fix: source.script
          ? "Start the script with #!/usr/bin/env bash, and do not run it through `sh`."
          : "Use POSIX syntax, or move the command into a bash script.",
      };
    }
  },
});
