import { hostNames } from "../../hosts/facts.ts";
import { guard, scripted } from "../examples.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "script-crlf",
  severity: "error",
  summary: "A script is saved with Windows line endings, or with a byte order mark before `#!`",
  hosts: hostNames,
  faulty: scripted(undefined, `#!/bin/sh\r\n${guard}\r\n`),
  fixed: scripted(),
  *hook({ sources }) {
    for (const source of process.platform === "win32" ? [] : sources) {
      const { script, text, language } = source;
      if (script?.text !== text) continue;
      const isShell = language === "sh" || language === "bash";
      const crlf = isShell ? text.includes("\r\n") : !script.interpreter && /^#!.*\r\n/.test(text);
      if (!crlf && !(text.startsWith("\ufeff#!") && !script.interpreter)) continue;
      const edits = [...text.matchAll(/^\ufeff|\r(?=\n)/g)].map(({ index }) => ({
        at: index,
        end: index + 1,
        text: "",
      }));
      const result = script.interpreter
        ? "the shell takes the carriage returns for part of each line"
        : "its `#!` line names no interpreter that exists";
      yield {
        at: source.place(0),
        message: crlf
          ? `The script has CRLF line endings, so ${result}, and it fails.`
          : "A byte order mark hides the script's `#!` line, so `sh` runs it instead.",
        fix: "Save it as plain UTF-8 with LF endings, and add `eol=lf` for it to .gitattributes.",
        severity: crlf || language !== "sh" ? undefined : "warning",
        repair: text.includes("\ufffd") ? undefined : { in: source.place(0).in, edits },
      };
    }
  },
});
