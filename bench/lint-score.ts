import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Finding } from "../src/doctor/lint.ts";
import { createSandbox } from "../test/support/sandbox.ts";
import { report } from "./measure.ts";

// npx jiti bench/lint-score.ts FOLDER: scores lint on hook files whose faults are labelled in FOLDER/index.jsonl.

interface Labelled {
  file: string;
  faults: { kind: string; where: string; seen_in: "settings" | "script" }[];
}

/** The labels whose names are not those of a rule. */
const ruleOfKind: Record<string, string> = {
  "unquoted-plugin-root": "unquoted-path",
  "unquoted-project-dir": "unquoted-path",
  "npx-per-tool": "package-runner-per-tool",
  "xargs-splits-path": "path-split",
  "output-reaches-nobody": "output-unread",
  "relative-script-path": "relative-path",
  "handler-type-unsupported": "handler-not-run",
  "spurious-nonzero-exit": "spurious-failure",
  "if-not-single-rule": "if-never-matches",
  "invented-env-var": "unset-variable",
  "machine-specific-path": "machine-path",
  "bashism-in-sh": "bash-syntax",
  "guard-exit-1": "guard-exits-1",
  "wrong-input-field": "unknown-input-field",
  "stop-gate-no-loop-guard": "stop-unbounded",
};

const [given] = process.argv.slice(2);
if (!given) throw new Error("Name a folder of hook files with an index.jsonl.");
const folder = resolve(given);
const lines = readFileSync(join(folder, "index.jsonl"), "utf8").trim().split("\n");
const rows: Labelled[] = lines.map((line) => JSON.parse(line));
const box = createSandbox();
const { findings }: { findings: Finding[] } = await box
  .json(["lint", ...rows.map(({ file }) => join(folder, file))])
  .finally(box.remove);

const labels = rows.flatMap(({ file, faults }) =>
  faults
    .filter(({ seen_in }) => seen_in === "settings")
    .map(({ kind, where }) => `${file} ${ruleOfKind[kind] ?? kind} ${where}`),
);
const keyOf = ({ file, rule, path }: Finding): string => `${basename(file)} ${rule} ${path}`;
const missed = labels.filter((label) => !findings.some((finding) => keyOf(finding) === label));
const others = findings.filter((finding) => !labels.includes(keyOf(finding)));
const sound = rows.filter(({ faults }) => !faults.length).map(({ file }) => file);

report(
  `Found, of ${labels.length} labelled faults that are visible in the file`,
  100 * (1 - missed.length / labels.length),
  "%",
  { atLeast: 95 },
);
report(
  `Findings in the ${sound.length} files that are labelled sound`,
  others.filter(({ file }) => sound.includes(basename(file))).length,
  "",
  { atMost: 0 },
);
for (const label of missed) console.log(`missed      ${label}`);
for (const finding of others) console.log(`unlabelled  ${keyOf(finding)}: ${finding.message}`);
