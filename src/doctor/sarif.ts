import { isAbsolute, relative } from "node:path";
import { pathToFileURL } from "node:url";
import type { Finding } from "./lint.ts";
import { rules } from "./rules/index.ts";

/** Code scanning needs a path from the repository's top. */
function artifact(file: string, root: string): object {
  const inside = relative(root, file);
  if (inside.startsWith("..") || isAbsolute(inside)) return { uri: pathToFileURL(file).href };
  return { uri: inside.split(/[\\/]/).map(encodeURIComponent).join("/"), uriBaseId: "%SRCROOT%" };
}

/** The findings as a SARIF 2.1.0 log. */
export const sarif = (findings: readonly Finding[], root: string): object => ({
  $schema: "https://json.schemastore.org/sarif-2.1.0.json",
  version: "2.1.0",
  runs: [
    {
      tool: {
        driver: {
          name: "tenterhook",
          rules: rules.map(({ id, summary, severity }) => ({
            id,
            shortDescription: { text: summary },
            defaultConfiguration: { level: severity },
          })),
        },
      },
      columnKind: "utf16CodeUnits",
      results: findings.map(({ rule, severity, file, line, column, message, fix }) => ({
        ruleId: rule,
        ruleIndex: rules.findIndex(({ id }) => id === rule),
        level: severity,
        message: { text: `${message} ${fix}` },
        locations: [
          {
            physicalLocation: {
              artifactLocation: artifact(file, root),
              region: { startLine: line, startColumn: column },
            },
          },
        ],
      })),
    },
  ],
});
