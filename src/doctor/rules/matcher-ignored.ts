import { events } from "../../contract/table.ts";
import { on } from "../examples.ts";
import { quote } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "matcher-ignored",
  severity: "warning",
  summary: "The event ignores its matcher",
  faulty: on("UserPromptSubmit", "echo Check the release notes first.", "deploy"),
  fixed: on("UserPromptSubmit", "if grep -q deploy; then echo Check the release notes first.; fi"),
  *group({ event, matcher }) {
    if (!event || events[event].matches || !matcher || /^(\^?\.?[*+]{1,2}\$?|\.)$/.test(matcher)) return;
    yield {
      message: `${event} ignores its matcher, so these hooks run every time, not only for ${quote(matcher)}.`,
      fix: "Remove the matcher, and test the input inside the hook.",
    };
  },
});
