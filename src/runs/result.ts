import { basename } from "node:path";
import { closeSession, headlineOf } from "../features/approvals/api.ts";
import { openBackend } from "../features/approvals/backend/index.ts";
import { approvalTables, listHeld } from "../features/approvals/table.ts";
import { gateStateOf, receiptTables } from "../features/gates/table.ts";
import { isFollowed } from "../features/timeline/api.ts";
import { claude } from "../hosts/claude/index.ts";
import type { Env } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { branchOf } from "../lib/git/repo.ts";
import { logFailure } from "../lib/log.ts";
import { redact } from "../lib/secrets/redact.ts";
import { closingQuestion } from "../lib/text/question.ts";
import { clip, namesOutOf, oneLine } from "../lib/text/text.ts";
import { summarise } from "../sdk/call.ts";
import type { Workspace } from "../sdk/feature.ts";
import { openTables } from "../store/tables.ts";
import { inReviewOrder, statsOf, workOf } from "./changes.ts";
import type { HostRun } from "./host.ts";
import { type RunRecord, readEnded } from "./record.ts";
import type { StreamSummary } from "./stream.ts";
import type { InboxItem, RunFacts, RunStatus } from "./table.ts";
import { removeUnusedWorktree } from "./worktree.ts";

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
  const words = (!result?.is_error && result?.result) || earlierWords;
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

/** Nothing of a run that has ended may be approved later. This machine's records say how each of its calls ended. */
async function closeHeld({ id: run, session }: RunRecord, workspace: Workspace): Promise<RunFacts["held"]> {
  const { dirs } = workspace;
  await closeSession(dirs, session);
  // A session that the agent started has calls in this run too, and may have been killed with it.
  const withdrawRest = async (): Promise<void> => {
    const backend = await openBackend(workspace);
    for (const { id } of await backend.list({ untaken: true, run })) await backend.withdraw(id);
  };
  await withdrawRest().catch(logFailure(dirs, "runs"));
  const calls = await listHeld(await openTables(dirs, approvalTables), { all: true, run, limit: listed });
  return calls.reverse().map((call) => {
    const { id, state, decidedBy, via, ran } = call;
    return { id, summary: clip(headlineOf(call), 500), state, decidedBy, via, ran };
  });
}

export async function gateFacts(session: string, changed: boolean, { dirs, config, policy }: Workspace) {
  const db = await openTables(dirs, receiptTables);
  const state = await gateStateOf(db, session);
  const facts = {
    gates: state?.gates ?? [],
    concerns: state?.concerns ?? [],
    findings: state?.findings ?? [],
    reason: state?.reason ?? "",
    proof: state?.proof ?? [],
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

/** Words that open a reply and say nothing of its subject. */
const opener =
  /^(all |i'?m |that'?s |that is )?(done|finished|completed?|all|ok(ay)?|perfect|great|success|summary|here'?s .*|here is .*)\W*$/i;

/** The first sentence that says something, without its markup. */
function gistOf(words: string): string | undefined {
  const prose = words.slice(0, 4000).replace(/```.*?(```|$)/gs, "");
  const sentences = prose.split(/(?<=[.!?])\s+|\n/).map((line) => oneLine(line.replace(/^[\s#>*-]+|\*\*|`/g, "")));
  return sentences.find((sentence) => /\p{L}/u.test(sentence) && !opener.test(sentence))?.replace(/[.:]$/, "");
}

function titleFrom({ commits, result, files }: Pick<InboxItem, "commits" | "result" | "files">): string {
  const changed = files.length
    ? `Changed ${namesOutOf(
        files.slice(0, 2).map((path) => basename(path)),
        files.length,
      )}`
    : "";
  return clip(commits[0]?.subject || gistOf(result) || changed, 80);
}

/** Closes what the run has left open, and gathers the facts that stand beside the agent's last words. */
export async function finish(
  record: RunRecord,
  end: HostEnd,
  workspace: Workspace,
  say: (line: string) => void,
): Promise<Required<Pick<RunRecord, "result" | "changes">>> {
  const { id, session, name, costUsd, refused, startedAt, idleMs = 0, worktree } = record;
  const { dirs, project } = workspace;
  const work = isFollowed(workspace) ? await workOf(record, workspace).catch(logFailure(dirs, "runs")) : undefined;
  const gates = await gateFacts(session, !work || work.changes.length > 0, workspace);
  const changes = inReviewOrder(work?.changes ?? [], gates.findings);
  const files = changes.map(({ path }) => path).sort();
  const status = end.status ?? gates.status;
  const held = await closeHeld(record, workspace).catch(logFailure(dirs, "runs"));
  const result = await maskResult(end.words, 50_000);
  const question = end.status ? "" : await maskResult(closingQuestion(end.words) ?? "", 2000);
  const commits = work?.commits.slice(0, listed) ?? [];
  const branch = commits.at(-1)?.branch ?? (project.repo && branchOf(project.repo)) ?? "";
  const unused = work && !work.touched && !commits.length && !end.status && !question;
  const removed = unused && (await removeUnusedWorktree(record, workspace, say).catch(logFailure(dirs, "runs")));
  const earlier = readEnded(dirs, id)?.result;
  const at = Math.max(Date.now(), (earlier?.at ?? 0) + 1);
  return {
    changes,
    result: {
      ...{ ...gates, id, at, machine: "", session, name, status, costUsd, result, question, commits },
      project: worktree?.from ?? project.root,
      title: name || titleFrom({ commits, result, files }) || (earlier?.title ?? ""),
      verified: status === "verified",
      detail: await maskResult(end.detail ?? gates.detail, 2000),
      concerns: held
        ? gates.concerns
        : [...gates.concerns, "The held calls could not be read, so they are not listed."],
      branch: removed ? "" : branch,
      worktree: (!removed && worktree?.folder) || "",
      followed: Boolean(work),
      files: files.slice(0, listed),
      filesChanged: files.length,
      diffstat: await statsOf(dirs, changes.slice(0, listed), gates.findings),
      held: held ?? [],
      refused: refused.slice(0, listed),
      durationMs: Math.max(0, at - startedAt - idleMs),
    },
  };
}
