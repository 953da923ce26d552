/** The text of a hook file. `fields` is what stands in `defineHook` after the name. */
export const hookFile = (name, fields, before = "") =>
  `import { allow, ask, block, defineHook, deny, rewrite, tellModel, tellUser } from "tenterhook";
${before}
export default defineHook({ name: ${JSON.stringify(name)}, ${fields} });
`;

/** A hook that refuses the Bash calls whose text holds `word`. */
export const refusing = (name, word, more = "") =>
  hookFile(
    name,
    `${more} on: { PreToolUse: { Bash: ({ call }) => call.command.includes("${word}") ? deny("No ${word}.") : undefined } }`,
  );

export const command = (line, fields = {}) => ({ type: "command", command: line, ...fields });
