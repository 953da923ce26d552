import { appendFileSync } from "node:fs";
import type { CheckReport } from "../features/gates/checks/check-now.ts";
import type { Env } from "../lib/dirs.ts";

const escaped = (text: string, reserved: RegExp): string => text.replace(reserved, encodeURIComponent);

/** A workflow command, which GitHub and Gitea show on the pull request. */
function annotation(level: string, properties: Record<string, string | number | undefined>, message: string): string {
  const given = Object.entries(properties).filter(([, value]) => value !== undefined);
  const list = given.map(([name, value]) => `${name}=${escaped(String(value), /[%\r\n:,]/g)}`).join(",");
  return `::${level} ${list}::${escaped(message, /[%\r\n]/g)}`;
}

const marked = (mark: string, lines = ""): string[] =>
  lines ? lines.split("\n").map((line) => `${mark} ${line}`) : [];

export const annotationsOf = ({ gates, findings, proof }: CheckReport): string[] => [
  ...gates
    .filter(({ status }) => status !== "pass")
    .map(({ name, ending, excerpt }) => annotation("error", { title: `The gate "${name}" ${ending}` }, excerpt)),
  ...findings.map(({ path, line, text, before, after }) =>
    annotation(
      "warning",
      { file: path, line, title: "Needs review" },
      [text, ...marked("-", before), ...marked("+", after)].join("\n"),
    ),
  ),
  ...proof.map((line) => annotation("notice", { title: "New tests" }, line)),
];

/** Text from the branch stays text in Markdown. */
const plain = (text: string): string => text.replace(/[!-/:-@[-`{-~]/g, "\\$&").replace(/\n/g, " ");
const block = (lines: string[]): string[] => (lines.length ? ["", ...lines.map((line) => `    ${line}`), ""] : []);

/** Adds the report to the job's summary page, where CI has one. */
export function writeJobSummary({ status, gates, findings, proof }: CheckReport, env: Env): void {
  if (!env.GITHUB_STEP_SUMMARY) return;
  const lines = [
    `## Tenterhook: ${status}`,
    ...gates.flatMap(({ name, ending, excerpt }) => [
      "",
      `**${plain(name)}** ${plain(ending)}`,
      ...block(excerpt ? excerpt.split("\n") : []),
    ]),
    ...findings.flatMap(({ path, text, before, after }) => [
      "",
      `${path ? `**${plain(path)}**: ` : ""}${plain(text)}`,
      ...block([...marked("-", before), ...marked("+", after)]),
    ]),
    ...proof.flatMap((line) => ["", plain(line)]),
  ];
  appendFileSync(env.GITHUB_STEP_SUMMARY, `${lines.join("\n")}\n`);
}
