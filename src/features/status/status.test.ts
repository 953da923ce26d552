import { spawn } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { sandbox, shellEvent } from "../../../test/support/box.ts";
import { cliPath } from "../../../test/support/sandbox.ts";
import { block } from "../../contract/answers.ts";
import { answer } from "../../runtime/answer.ts";
import { observedDir } from "../../store/journal.ts";
import { prune } from "../../store/retention.ts";
import { openTables } from "../../store/tables.ts";
import { approvalTables } from "../approvals/table.ts";
import { decideHeld, holdCall } from "../approvals/transitions.ts";
import { receiptTables, saveGateState } from "../gates/table.ts";
import { declaredState } from "../index.ts";
import status from "./index.ts";
import { currentSessions } from "./sessions.ts";

const prompt = { hook_event_name: "UserPromptSubmit", prompt: "go" };
const permission = { ...shellEvent("touch x"), hook_event_name: "PermissionRequest" };
const states = async (box) => (await box.json(["ps"])).map(({ session, state }) => `${session} ${state}`);
const eventually = (read) => expect.poll(read, { timeout: 30_000 });

test("ps lists the sessions that wait first, with their project and branch", async () => {
  const box = sandbox();
  await box.hook({ hook_event_name: "SessionStart", source: "startup", session_id: "resting" });
  await box.hook({ ...permission, session_id: "asking" });
  await box.hook({ ...prompt, session_id: "busy" });
  await eventually(() => states(box)).toEqual(["asking waiting", "busy working", "resting idle"]);
  const [first] = await box.json(["ps"]);
  expect(first).toMatchObject({ host: "claude", project: box.project, branch: "main", detail: "permission for Bash" });
  expect((await box.cli(["ps"])).stdout).toMatch(/asking +claude +~\/app +main +waiting +\d+s/);
});

test("a host that is killed in the middle of a turn leaves the list", async () => {
  const box = sandbox();
  const host = spawn("sleep", ["600"]);
  onTestFinished(() => void host.kill());
  await box.hook(prompt, { env: { CLAUDE_PID: String(host.pid) } });
  await eventually(() => states(box)).toEqual(["s1 working"]);
  host.kill("SIGKILL");
  await eventually(() => states(box)).toEqual([]);
  expect(await box.json(["ps", "--all"])).toMatchObject([{ state: "idle", detail: "its process is gone" }]);
});

/** Answers events in this process, as a hook with no daemon does. */
async function send(box, events, { env = {}, others = [] } = {}) {
  for (const event of events) {
    const request = { route: "claude", body: box.eventText(event), env: { ...box.env, ...env } };
    await (await answer(request, { resident: false, features: [...others, status] })).watch();
  }
}

const on = (hook_event_name, fields = {}) => ({ hook_event_name, ...fields });
const call = shellEvent("ls");
const stop = on("Stop", { background_tasks: [] });
const batch = on("PostToolBatch", { tool_calls: [] });
const helper = { agent_id: "a1", agent_type: "Explore" };
const stopWith = (type) => on("Stop", { background_tasks: [{ id: "a1", type, status: "running" }] });

describe("a session's state", () => {
  test.each([
    ["a stop", [stop], { state: "idle" }],
    ["an interrupt, whatever trails it", [call, on("Interrupt"), batch], { state: "idle", detail: "interrupted" }],
    ["an API error", [on("StopFailure", { error: "rate_limit" })], { state: "idle", detail: "API error: rate_limit" }],
    ["an answered permission", [permission, batch], { state: "working" }],
    ["a question", [{ ...call, tool_name: "AskUserQuestion" }], { state: "waiting", detail: "an answer" }],
    ["a server's question", [on("Elicitation", { mcp_server_name: "lab" })], { detail: "an answer to lab" }],
    ["a reminder", [on("Notification", { notification_type: "permission_prompt" })], { state: "waiting" }],
    ["a minute of quiet", [on("Notification", { notification_type: "idle_prompt" })], { state: "idle" }],
    ["compaction within a turn", [on("SessionStart", { source: "compact" })], { state: "working" }],
    ["the host's own agent", [stop, { ...call, agent_id: "x", agent_type: "" }], { state: "idle", subagents: 0 }],
    ["a subagent's start", [on("SubagentStart", helper)], { state: "working", subagents: 1 }],
    ["a subagent that waits while others work", [{ ...permission, ...helper }, call], { state: "waiting" }],
    ["a stop while a subagent runs", [stopWith("subagent")], { state: "working", subagents: 1 }],
    ["that subagent's end", [stopWith("subagent"), on("SubagentStop", helper)], { state: "idle", subagents: 0 }],
    ["a stop beside an idle teammate", [stopWith("teammate")], { state: "idle" }],
    ["a stop while a server runs", [stopWith("shell")], { state: "idle", detail: "1 command in the background" }],
    ["a resume", [on("SessionEnd"), on("SessionStart", { source: "resume" })], { state: "idle", endedAt: 0 }],
  ])("after %s", async (_, events, expected) => {
    const box = sandbox();
    await send(box, [prompt, ...events]);
    expect(await currentSessions(box.dirs)).toMatchObject([expected]);
  });

  test("a refused stop is still work", async () => {
    const box = sandbox();
    await send(box, [prompt, stop], { others: [{ name: "gate", on: { Stop: () => block("Tests fail.") } }] });
    expect(await currentSessions(box.dirs)).toMatchObject([{ state: "working" }]);
  });

  test("with no process to look at, silence ends the work, then the session, and at last its row", async () => {
    const box = sandbox();
    await send(box, [prompt]);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 20 * 60_000 });
    onTestFinished(() => void vi.useRealTimers());
    expect(await currentSessions(box.dirs)).toMatchObject([{ state: "idle", detail: "no sign of life" }]);
    vi.advanceTimersByTime(25 * 3_600_000);
    expect(await currentSessions(box.dirs)).toEqual([]);
    vi.advanceTimersByTime(31 * 86_400_000);
    await prune(box.dirs, await declaredState());
    expect(await currentSessions(box.dirs, { endedSince: 1 })).toEqual([]);
    expect(readdirSync(observedDir(box.dirs))).toEqual([]);
  });

  test("a passing call needs no database", async () => {
    const box = sandbox();
    await send(box, [call]);
    expect(box.exists(join(box.dirs.state, "tenterhook.db"))).toBe(false);
    expect(await currentSessions(box.dirs)).toMatchObject([{ state: "working" }]);
  });
});

async function hold(box, session, run = "") {
  const db = await openTables(box.dirs, approvalTables);
  const place = { host: "claude", session, pid: 0, run, project: box.project, cwd: box.project };
  const described = { call: "", fingerprint: session, summary: "npm publish", reason: "", waitMs: 600_000 };
  const { held } = await holdCall(db, { ...place, ...described });
  return () => decideHeld(db, held.id, { approve: true, by: "test" });
}

test("a session waits for its held call, and a parked run does so with no process", async () => {
  const box = sandbox();
  await send(box, [prompt, on("SessionEnd", { session_id: "parked" })]);
  await currentSessions(box.dirs);
  const approvals = [await hold(box, "s1"), await hold(box, "parked", "run1")];
  const waiting = { state: "waiting", detail: expect.stringContaining("npm publish") };
  expect(await currentSessions(box.dirs)).toMatchObject([waiting, waiting]);
  for (const approve of approvals) await approve();
  expect(await states(box)).toEqual(["s1 working"]);
});

test("another tool reports its state, and ps --watch follows", async () => {
  const box = sandbox();
  const watching = spawn(process.execPath, [cliPath, "ps", "--watch"], { env: box.env });
  onTestFinished(() => void watching.kill());
  let shown = "";
  watching.stdout.on("data", (chunk) => {
    shown += chunk;
  });
  await eventually(() => shown).toContain("No sessions");
  await box.cli(["report", "waiting", "a code \x1b[2J with token=hunter2abc", "--host", "deploy"]);
  await eventually(() => shown).toMatch(/app +deploy .* waiting .* a code \\u001b\[2J with token=\*\*\*/);
  await box.cli(["report", "ended", "--host", "deploy"]);
  expect(await states(box)).toEqual([]);
  expect((await box.cli(["report", "busy"])).code).toBe(2);
});

test("the status line shows gates, held calls, the others that wait, load and context", async () => {
  const box = sandbox();
  await send(box, [prompt, { ...permission, session_id: "asking" }]);
  await hold(box, "held");
  await saveGateState(await openTables(box.dirs, receiptTables), {
    ...{ machine: "", host: "claude", session: "s1", project: box.project, at: Date.now() },
    ...{ status: "verified", failing: [], concerns: [], files: [] },
  });
  const stdin = JSON.stringify({ session_id: "s1", context_window: { used_percentage: 41.6 } }, null, 2);
  expect((await box.cli(["statusline"], { stdin })).stdout).toBe(
    "gates verified · 1 call held · 2 other sessions waiting · load 0 · context 42%\n",
  );
  expect(await box.cli(["statusline"], { stdin: "not JSON" })).toMatchObject({ code: 0, stderr: "" });
});

test("doctor says when observations cannot be written, and verdicts go on", async () => {
  const box = sandbox();
  await box.init();
  const check = async (name) => (await box.json(["doctor"])).checks.find((found) => found.name === name);
  await box.relay(prompt);
  for (const name of ["registered", "firing", "writing", "scoring"]) expect((await check(name)).status).toBe("ok");
  rmSync(observedDir(box.dirs), { recursive: true });
  box.write(observedDir(box.dirs), "in the way");
  expect(await check("writing")).toMatchObject({ status: "error" });
  expect(await box.relay(call)).toMatchObject({ code: 0, stdout: "" });
});
