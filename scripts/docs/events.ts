import { eventNames, events } from "../../src/contract/table.ts";

const rows = eventNames.map((name) => {
  const { matches, can, handlers } = events[name];
  const answers = Object.entries(can).map(([kind, { does }]) => `\`${kind}\`: ${does}`);
  return `| ${name} | ${matches ? `\`${matches}\`` : ""} | ${answers.join("<br>") || "None"} | ${handlers.join(", ")} |`;
});

export default (): Record<string, string> => ({
  "docs/events.md": `# Events

What each of Claude Code's hook events can do. \`npm run docs\` generates this page from \`src/contract/table.ts\`.

| Event | Its matcher is compared with | Answers | Handler kinds that run |
| --- | --- | --- | --- |
${rows.join("\n")}
`,
});
