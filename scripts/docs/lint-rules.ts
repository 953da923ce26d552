import type { Example, Rule } from "../../src/doctor/rule.ts";
import { rules } from "../../src/doctor/rules/index.ts";
import { facts } from "../../src/hosts/facts.ts";
import { clip } from "../../src/lib/text/text.ts";

const hostsOf = ({ hosts = ["claude"] }: Rule): string =>
  hosts.length === Object.keys(facts).length ? "All" : hosts.map((host) => facts[host].title).join(", ");

function shown(label: string, { settings, path, files = {}, plain, version, encoding }: Example): string {
  const notes = [path && `in \`${path}\``, version && `on version ${version}`, encoding && "saved as UTF-16"].filter(
    Boolean,
  );
  const text = typeof settings === "string" ? settings : JSON.stringify(settings);
  const others = Object.entries(files).map(
    ([name, content]) => `\n${name}${plain ? " (not executable)" : ""}: ${JSON.stringify(clip(content, 160))}`,
  );
  return `${[label, ...notes].join(", ")}:\n\n\`\`\`text\n${text}${others.join("")}\n\`\`\``;
}

export default (): Record<string, string> => ({
  "docs/lint-rules.md": `# Lint rules

The rules of [\`lint\` and \`doctor\`](doctor.md). \`npm run docs\` generates this page from \`src/doctor/rules/\`.
An \`error\` rule reports a lesser or less certain case as a warning.

| Rule | Severity | Hosts | Fault |
| --- | --- | --- | --- |
${rules.map((rule) => `| [${rule.id}](#${rule.id}) | ${rule.severity} | ${hostsOf(rule)} | ${rule.summary} |`).join("\n")}

${rules.map(({ id, summary, faulty, fixed }) => `## ${id}\n\n${summary}.\n\n${shown("Faulty", faulty)}\n\n${shown("Fixed", fixed)}\n`).join("\n")}`,
});
