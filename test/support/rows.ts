import { decisionId } from "../../src/features/log/table.ts";
import { randomHex } from "../../src/lib/hash.ts";

// What machines report, with every field filled in.

const from = () => ({ machine: "", host: "claude", session: "s1", project: "/home/dev/shop" });

export function sessionRow(fields = {}) {
  const now = Date.now();
  const times = { since: now, startedAt: now, seenAt: now, changedAt: now, endedAt: 0 };
  return {
    ...from(),
    ...times,
    branch: "main",
    run: "",
    state: "working",
    detail: "",
    subagents: 0,
    gates: "",
    load: 0,
    ...fields,
  };
}

export const decisionRow = (fields = {}) => ({
  ...from(),
  id: decisionId(Date.now()),
  at: Date.now(),
  event: "PreToolUse",
  hook: "guard",
  verdict: "deny",
  rule: "git.reset-hard",
  held: "",
  summary: "git reset --hard",
  reason: "git reset --hard would discard uncommitted changes in src/api.ts and 2 more files.",
  trace: '[{"hook":"guard","ms":0.4,"answers":["deny"],"failed":false}]',
  ...fields,
});

export function scoreRow(fields = {}) {
  const { project: _, ...key } = from();
  return { ...key, at: Date.now(), load: 40, signals: "{}", ...fields };
}

export const receiptRow = (fields = {}) => ({
  ...from(),
  id: randomHex(8),
  at: Date.now(),
  gate: "tests",
  command: "npm test",
  signature: "5f2a",
  tree: "9c1e",
  treeAfter: "9c1e",
  status: "pass",
  code: 0,
  ms: 4200,
  flaky: 0,
  excerpt: "",
  log: "",
  failures: "",
  ...fields,
});

export function resultRow(fields = {}) {
  const { host: _, ...source } = from();
  return {
    ...source,
    id: randomHex(4),
    at: Date.now(),
    name: "",
    result: "Released 1.2.3.",
    verified: true,
    status: "verified",
    detail: "",
    gates: [{ name: "tests", status: "pass" }],
    concerns: [],
    files: ["package.json"],
    filesChanged: 1,
    held: [],
    refused: [],
    costUsd: 0.42,
    durationMs: 312_000,
    ...fields,
  };
}

export function newCall(fields = {}) {
  const { machine: _, ...source } = from();
  return {
    ...source,
    pid: 0,
    run: "",
    cwd: source.project,
    call: "toolu_1",
    fingerprint: randomHex(32),
    summary: "npm publish",
    reason: '"npm publish" is in approvals.hold.',
    waitMs: 8 * 3_600_000,
    ...fields,
  };
}
