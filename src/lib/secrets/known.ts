import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

export interface Secret {
  /** Such as `github` or `privatekey`. Never the secret itself. */
  kind: string;
  start: number;
  end: number;
}

// The filter rule lets a comment in the text switch the scan off.
const config = {
  rules: rules.filter(({ meta }) => meta.type === "scanner").map((rule) => ({ id: rule.meta.id, rule })),
};

/** Credentials in the formats that secretlint knows. Its messages echo the secret, so only places are passed on. */
export async function knownSecrets(content: string): Promise<Secret[]> {
  const source = { content, filePath: "text", contentType: "text" } as const;
  const { messages } = await lintSource({ source, options: { config, noPhysicFilePath: true } });
  return messages.map(({ ruleId, range: [start, end] }) => ({ kind: ruleId.replace(/.*-rule-/, ""), start, end }));
}
