import { openBackend } from "../features/approvals/backend/index.ts";
import { gateStateOf, receiptTables } from "../features/gates/table.ts";
import { claude } from "../hosts/claude/index.ts";
import type { Env } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { changedFiles, readTree } from "../lib/git/tree.ts";
import { redact } from "../lib/secrets/redact.ts";
import { clip } from "../lib/text/text.ts";
import { summarise } from "../sdk/call.ts";
import type { Workspace } from "../sdk/feature.ts";
import { openTables } from "../store/tables.ts";
import type { HostRun } from "./host.ts";
import type { RunRecord } from "./record.ts";
import type { StreamSummary } from "./stream.ts";
import type { InboxItem, RunFacts, RunStatus } from "./table.ts";

/** How the host's part ended. Without a status the agent finished, and the gates have the word. */
export interface HostEnd {
  status?: RunStatus;
  detail?: string;
  words: string;
}

const listed = 200;

const maskResult = async (text: string, limit: number): Promise<string> =>
  (await redact(text, limit)).replaceAll("\0", "");

export function endOf({ stream: { result }, exit }: HostRun, earlierWords: string): HostEnd {
  const words = result?.result || earlierWords;
  if (result?.subtype === "error_max_budget_usd")
    return { status: "over budget", words, detail: "The spending limit was reached." };
  if (result?.deferred_tool_use)
    return { status: "failed", words, detail: "Another hook deferred a call, and nothing will answer it." };
  if (result && !result.is_error && exit.code === 0) return { words };
  const cause = exit.error || result?.errors?.join(" ") || (result?.is_error && result.result) || exit.stderr.trim();
  return { status: "failed", words, detail: `Claude Code failed: ${cause || "it ended without a result."}` };
}

export function refusalsOf({ refusals }: StreamSummary, cwd: string, env: Env): Promise<RunFacts["refused"]> {
  const incoming = claude.decode({ hook_event_name: "PreToolUse", cwd }, env);
  return Promise.all(
    refusals.slice(0, listed).map(async ({ tool, reason }) => {
      const call = attempt(() => incoming?.toCall(tool));
      return {
        summary: await maskResult(call ? summarise(call) : tool.tool_name, 500),
        reason: await maskResult(reason.replace(/^\w+:\w+ hook error: /, ""), 500),
      };
    }),
  );
}

/** Nothing of a run that has ended may be approved later. */
async function closeHeld({ id: run }: RunRecord, workspace: Workspace): Promise<RunFacts["held"]> {
  const backend = await openBackend(workspace);
  for (const { id, usedAt } of await backend.list({ all: true, run })) if (usedAt === null) await backend.withdraw(id);
  const calls = await backend.list({ all: true, run, limit: listed });
  return calls
    .reverse()
    .map(({ id, summary, state, decidedBy }) => ({ id, summary: clip(summary, 500), state, decidedBy }));
}

async function filesOf({ tree }: RunRecord, { project, env }: Workspace): Promise<string[] | undefined> {
  const options = { cwd: project.root, env };
  return tree && changedFiles(tree, await readTree(options, tree), options);
}

async function gateFacts({ session }: RunRecord, changed: boolean, { dirs, config, policy }: Workspace) {
  const db = await openTables(dirs, receiptTables);
  const state = await gateStateOf(db, session);
  const facts = {
    gates: state?.gates ?? [],
    concerns: state?.concerns ?? [],
    files: state?.files ?? [],
  };
  const as = (status: RunStatus, detail = "") => ({ ...facts, status, detail });
  if (policy.problems.length && !config.gates?.length)
    return as("not verified", "The config has errors, so no gate ran.");
  if (policy.inert && (state?.status === "verified" || state?.status === "needs review"))
    return as("not verified", "The project's config waits for `tenterhook trust`, so gates in it may not have run.");
  if (state?.status === "verified") return as("verified");
  if (state?.status === "needs review")
    return as("needs review", "The gates pass, but only because the checks changed.");
  if (state && state.status !== "unchecked")
    return as(
      "not verified",
      state.failing.map(({ gate, summary }) => `${gate}: ${summary}`).join("\n") || "The gates did not finish.",
    );
  if (policy.inert)
    return as("not verified", "The project's config is not trusted, so no gate of it ran. Run `tenterhook trust`.");
  if (!config.gates?.length) return as("unchecked", "No gate is configured.");
  if (!changed) return as("unchecked", "No file changed, so no gate ran.");
  return state
    ? as("unchecked", "No gate applies to the files that changed.")
    : as("not verified", "The gates did not run.");
}

/** The agent's last words, and the facts beside them. */
export async function resultOf(record: RunRecord, end: HostEnd, workspace: Workspace): Promise<InboxItem> {
  const { id, session, name, costUsd, refused, startedAt } = record;
  const seen = await filesOf(record, workspace).catch(() => undefined);
  const gates = await gateFacts(record, Boolean(seen?.length), workspace);
  const files = [...new Set([...(seen ?? []), ...gates.files])].sort();
  const status = end.status ?? gates.status;
  const held = await closeHeld(record, workspace).catch(() => undefined);
  const at = Date.now();
  return {
    ...{ id, at, machine: "", session, name, project: workspace.project.root, status, costUsd },
    result: await maskResult(end.words, 50_000),
    verified: status === "verified",
    detail: await maskResult(end.detail ?? gates.detail, 2000),
    gates: gates.gates,
    concerns: held ? gates.concerns : [...gates.concerns, "The held calls could not be read, so they are not listed."],
    files: files.slice(0, listed),
    filesChanged: files.length,
    held: held ?? [],
    refused: refused.slice(0, listed),
    durationMs: at - startedAt,
  };
}
