import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { createEngine } from "../../src/engine/index.ts";
import { run } from "../../src/lib/process/run.ts";

/**
 * One headless turn on the engine, with a model that makes the case's one call and then stops. It reports what a run
 * of the real host is observed for. Cases have the form of `test/fixtures/cases.jsonl`.
 */
export async function playCase({ event: watched, action, given = {} }, { project, env }) {
  const told = [];
  let pending = [];
  let late = [];
  const onLate = (message) => late.push(message);
  const engine = createEngine({
    projectDir: project,
    env,
    preApproved: given.preApproved,
    managedDir: project,
    onLate,
  });
  let modelRequests = 0;
  let blocked = false;
  let turnEnded = false;
  const fire = async (name, fields = {}) => {
    const result = await engine.fire({ hook_event_name: name, permission_mode: given.mode ?? "default", ...fields });
    blocked ||= result.blocked && (name === watched || (watched === "PermissionRequest" && name === "PreToolUse"));
    turnEnded ||= result.endsTurn;
    pending.push(...result.toModel, ...(result.endsTurn ? result.toModelLater : []));
    return result;
  };
  const callModel = () => {
    modelRequests++;
    told.push(...pending, ...late.map(({ text }) => text));
    pending = [];
    late = [];
  };
  const stop = async (name, fields) => {
    do callModel();
    while ((await fire(name, fields)).blocked);
  };

  async function useTool(tool, input) {
    if (tool === "Bash") return run(input.command, { cwd: project, env });
    if (tool === "Agent") {
      const agent = { agent_id: "a1", agent_type: "general-purpose" };
      await fire("SubagentStart", agent);
      await stop("SubagentStop", agent);
    } else {
      mkdirSync(dirname(input.file_path), { recursive: true });
      writeFileSync(input.file_path, input.content);
    }
    return { code: 0, stdout: "", stderr: "" };
  }

  async function callTool() {
    const before = await fire("PreToolUse", { tool_name: action.tool, tool_input: action.input });
    const call = { tool_name: action.tool, tool_input: before.updatedInput ?? action.input };
    if (!before.blocked) {
      const { code, stdout, stderr } = await useTool(call.tool_name, call.tool_input);
      const output = { stdout, stderr, interrupted: false };
      const after = await (code === 0
        ? fire("PostToolUse", { ...call, tool_response: output })
        : fire("PostToolUseFailure", { ...call, error: `Exit code ${code}` }));
      pending.push(JSON.stringify(after.updatedOutput ?? output));
    }
    if (!turnEnded) await fire("PostToolBatch", { tool_calls: [call] });
    await engine.settled();
  }

  async function finishTurn(prompts, fields) {
    turnEnded = false;
    for (const prompt of prompts) await fire("UserPromptSubmit", { prompt });
    if (!turnEnded) await stop("Stop", fields);
  }

  try {
    await fire("SessionStart");
    await fire("UserPromptSubmit", { prompt: action.prompt });
    if (!turnEnded && action.tool) {
      callModel();
      await callTool();
    }
    // A message that wakes the model is submitted as a prompt. After a turn that was cut short, each starts its own.
    const waking = late.filter(({ wakes }) => wakes).map(({ text }) => text);
    if (!turnEnded) await finishTurn(waking);
    else for (const prompt of waking) await finishTurn([prompt], { stop_hook_active: true });
  } finally {
    await engine.close();
  }
  return { blocked, turnEnded, modelRequests, told, sent: told.join("\n") };
}
