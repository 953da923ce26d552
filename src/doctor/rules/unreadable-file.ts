import { hostNames } from "../../hosts/facts.ts";
import { beforeBash, guard } from "../examples.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "unreadable-file",
  severity: "error",
  summary: "The file is missing, too large or not valid JSON",
  hosts: hostNames,
  faulty: { settings: JSON.stringify(beforeBash(guard).settings).replace(/}$/, ",}") },
  fixed: beforeBash(guard),
  *hook({ sources: [command] }) {
    if (command?.language !== "other") return;
    yield {
      severity: "warning",
      message: "The command is too long or too deeply nested for lint, so it was not checked.",
      fix: "Move it into a script.",
    };
  },
  *file(file) {
    const { unreadable, syntaxError, text, tree, dialect } = file;
    if (unreadable)
      yield {
        message: `${unreadable} Nothing in it was checked.`,
        fix: "Name a settings file or a plugin's hooks.json.",
      };
    if (!syntaxError) return;
    const commas = [...text.matchAll(/"(?:\\.|[^"\\\n])*"|\/\/.*|(,)(?=\s*[}\]])/g)].filter(([, comma]) => comma);
    const edits = commas.map(({ index }) => ({ at: index, end: index + 1, text: "" }));
    const isComment = syntaxError.cause.includes("comment");
    const cause = isComment ? "it has a comment" : tree ? "it has a trailing comma" : syntaxError.cause;
    yield {
      at: { in: file, offset: (tree && !isComment && edits[0]?.at) || syntaxError.offset },
      message: `This is not valid JSON (${cause}), so ${dialect.title} drops the whole file: every hook and every other setting in it.`,
      fix: tree ? "Remove comments and trailing commas." : "Mend the JSON here.",
      repair: tree && !isComment && edits.length ? { in: file, edits } : undefined,
    };
  },
});
