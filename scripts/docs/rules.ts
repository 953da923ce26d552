import type { Rule } from "../../src/features/guard/rule.ts";
import { families } from "../../src/features/guard/rules/index.ts";

const code = (line: string): string => `\`${line.replaceAll("|", "\\|")}\``;

const examples = (lines: string[]): string =>
  lines
    .filter((line) => !/[\n`]/.test(line))
    .slice(0, 3)
    .map(code)
    .join("<br>");

const row = ({ id, verdict, loses, instead, stops, passes }: Rule): string =>
  `| \`${id}\` | ${verdict} | ${loses.replace(/[{}]/g, "")} | ${instead} | ${examples(stops)} | ${examples(passes)} |`;

const sections = families.map(
  ({ title, rules }) => `## ${title}

| Rule | Verdict | The call would | Safer way | Stops | Passes |
| --- | --- | --- | --- | --- | --- |
${rules.map(row).join("\n")}
`,
);

export default (): Record<string, string> => ({
  "docs/rules.md": `# Guard rules

Every built-in rule of [the guard](guard.md). All are on by default. \`npm run docs\` generates this page from the tables in
\`src/features/guard/rules/\`.

The examples run as tests, in a project that has uncommitted work under \`src\`, a stash, an unmerged branch \`feature\`, ignored
\`dist\`, \`build\` and \`.env\`, and a config that protects \`migrations\`, hides \`config/prod.json\` and closes the branch \`release\`.

${sections.join("\n")}`,
});
