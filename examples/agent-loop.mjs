// A small agent on the Anthropic SDK that obeys the user's Claude Code hooks. It runs the model's shell commands
// without asking, and this folder's hooks too: use it only in a project that you trust.
//
//   node agent-loop.mjs "Fix the failing test"
import { spawnSync } from "node:child_process";
import Anthropic from "@anthropic-ai/sdk";
import { createEngine } from "tenterhook/engine";

const client = new Anthropic();
const hooks = createEngine();
const model = process.env.ANTHROPIC_MODEL ?? "claude-sonnet-5-6";
const shell = {
  name: "Bash",
  description: "Run a shell command.",
  input_schema: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
};

const messages = [];
const asText = (text) => ({ type: "text", text });

async function fire(name, fields) {
  const result = await hooks.fire({ hook_event_name: name, model, ...fields }, { conversation: messages });
  for (const text of result.toUser) console.error(text);
  return result;
}

async function useTool({ id, name, input }) {
  const call = { tool_name: name, tool_input: input, tool_use_id: id };
  const before = await fire("PreToolUse", call);
  if (before.blocked) return { told: before.toModel, failed: true, endsTurn: before.endsTurn };

  call.tool_input = before.updatedInput ?? input;
  const { status, stdout, stderr } = spawnSync(call.tool_input.command, { shell: true, encoding: "utf8" });
  const after = await (status === 0
    ? fire("PostToolUse", { ...call, tool_response: { stdout, stderr, interrupted: false } })
    : fire("PostToolUseFailure", { ...call, error: `Exit code ${status}\n${stderr}` }));
  const output = after.updatedOutput ?? { stdout, stderr };
  const told = [output.stdout + output.stderr, ...before.toModel, ...after.toModel];
  return { told, failed: status !== 0, endsTurn: before.endsTurn || after.endsTurn };
}

async function turn(prompt) {
  const started = await fire("SessionStart");
  const submitted = await fire("UserPromptSubmit", { prompt });
  if (submitted.blocked) return;
  let next = [...started.toModel, prompt, ...submitted.toModel].map(asText);
  while (true) {
    messages.push({ role: "user", content: [...next, ...hooks.takeLate().map(({ text }) => asText(text))] });
    const { content } = await client.messages.create({ model, max_tokens: 4096, tools: [shell], messages });
    messages.push({ role: "assistant", content });

    next = [];
    for (const call of content.filter(({ type }) => type === "tool_use")) {
      const { told, failed, endsTurn } = await useTool(call);
      if (endsTurn) return;
      next.push({ type: "tool_result", tool_use_id: call.id, content: told.join("\n"), is_error: failed });
    }
    if (next.length) continue;

    // The engine sets `stop_hook_active`, and overrides the ninth refusal in a row.
    const reply = content.map(({ text }) => text).join("");
    const stop = await fire("Stop", { last_assistant_message: reply });
    if (!stop.blocked) return console.log(reply);
    next = stop.toModel.map(asText);
  }
}

await turn(process.argv[2]).finally(hooks.close);
