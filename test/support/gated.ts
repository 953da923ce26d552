import { resolve } from "node:path";
import { onTestFinished } from "vitest";
import gates from "../../src/features/gates/index.ts";
import { gateStateOf, receiptTables } from "../../src/features/gates/table.ts";
import timeline, { savesBeforeCalls } from "../../src/features/timeline/index.ts";
import { closeStore } from "../../src/features/timeline/store/database.ts";
import { answer } from "../../src/runtime/answer.ts";
import { openTables } from "../../src/store/tables.ts";
import { sandbox } from "./box.ts";

/** Passes while the file `status` starts with "ok", prints that file, and counts its runs outside the project. */
const check = '#!/bin/sh\necho run >> "$HOME/runs"\ncat status\nhead -n 1 status | grep -q ^ok\n';

let calls = 0;

/** An agent whose calls are announced as a host would, and then really made. */
function agentIn(box, base, env) {
  const send = async (event, more = {}) => {
    const request = { route: "claude", body: box.eventText({ ...base, ...event }), env: { ...env, ...more } };
    const { text, watch } = await answer(request, { resident: false, features: [timeline, gates, savesBeforeCalls] });
    await watch?.();
    return text ? JSON.parse(text) : {};
  };
  const call = async (tool_name, tool_input, work) => {
    const fields = { tool_name, tool_input, tool_use_id: `call-${++calls}` };
    const before = (await send({ hook_event_name: "PreToolUse", ...fields })).hookSpecificOutput;
    if (before?.permissionDecision)
      return { decision: before.permissionDecision, reason: before.permissionDecisionReason };
    const { code = 0, stdout = "", stderr = "" } = await work();
    const end = code
      ? { hook_event_name: "PostToolUseFailure", error: `Exit code ${code}\n${stdout}${stderr}` }
      : { hook_event_name: "PostToolUse", tool_response: { stdout, stderr } };
    return { code, stdout, stderr, after: await send({ ...fields, ...end }) };
  };
  return {
    send,
    call,
    prompt: (prompt = "Do the work") => send({ hook_event_name: "UserPromptSubmit", prompt }),
    stop: (fields = {}) => send({ hook_event_name: base.agent_id ? "SubagentStop" : "Stop", ...fields }),
    write: (path, content) =>
      call("Write", { file_path: resolve(box.project, path), content }, () => box.write(path, content)),
    shell: (command, input = {}) =>
      call("Bash", { command, ...input }, () => box.exec(command, { env, cwd: base.cwd ?? box.project })),
    as: (type, id = `agent-${type}`, cwd = box.project) =>
      agentIn(box, { ...base, cwd, agent_id: id, agent_type: type }, env),
    state: async () => gateStateOf(await openTables(box.dirs, receiptTables), base.session_id),
  };
}

/** A committed, trusted, green project with one gate, `tests`. `gate` adds to it, and `more` to the config. */
export async function gatedProject({ run = "./check.sh", gate = {}, more = "", files = {}, config = "" } = {}) {
  const box = sandbox();
  onTestFinished(() => closeStore(box.dirs));
  box.write("check.sh", check, 0o755);
  for (const [path, text] of Object.entries({ status: "ok\n", ...files })) box.write(path, text);
  await box.trust(config || `gates: [${JSON.stringify({ name: "tests", run, ...gate })}]\n${more}\n`);
  await box.exec("git add -A && git commit -qm Gate");
  return {
    box,
    runs: () => (box.exists("../runs") ? box.read("../runs").split("\n").length - 1 : 0),
    /** A session that has started and been given a prompt. A `live` one names its process, as real hosts do. */
    async session(id = "s1", { live = true, env = {} } = {}) {
      const agent = agentIn(box, { session_id: id }, { ...box.env, ...(live && { CLAUDE_PID: "1" }), ...env });
      await agent.send({ hook_event_name: "SessionStart", source: "startup" });
      await agent.prompt();
      return agent;
    },
  };
}
