import { hostNames } from "../../hosts/facts.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "empty-file",
  severity: "warning",
  summary: "The file is empty",
  hosts: hostNames,
  faulty: { settings: "" },
  fixed: { settings: {} },
  *file({ text, unreadable }) {
    if (unreadable || text.trim()) return;
    yield {
      message: "The file is empty, so it sets no hook. A failed write leaves a file like this.",
      fix: "Restore its content, or write {} in it.",
    };
  },
});
