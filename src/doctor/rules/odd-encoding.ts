import { hostNames } from "../../hosts/facts.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "odd-encoding",
  severity: "warning",
  summary: "The file is not saved as UTF-8",
  hosts: hostNames,
  faulty: { settings: '{ "model": "opus" }', encoding: "utf16le" },
  fixed: { settings: '{ "model": "opus" }' },
  *file({ encoding, tree }) {
    if (!encoding || !tree) return;
    const result =
      encoding === "UTF-16"
        ? "Claude Code reads it, but installers and other tools cannot"
        : "Its letters outside ASCII are read as garbage";
    yield { message: `The file is ${encoding}. ${result}.`, fix: "Save it as UTF-8." };
  },
});
