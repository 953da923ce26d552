import Anthropic from "@anthropic-ai/sdk";
import { events } from "../../contract/table.ts";
import { attempt, messageOf } from "../../lib/errors.ts";
import { isRecord } from "../../lib/text/text.ts";
import type { HandlerResult, ModelHandler } from "../types.ts";
import { type Job, printed } from "./job.ts";
import { readOnlyTools, useTool } from "./read-only.ts";

const smallModel = "claude-haiku-5-5";
const maxAgentTurns = 50;

interface Judgement {
  ok: boolean;
  reason?: string;
  impossible?: boolean;
}

const role = "You judge a hook of a coding agent: decide whether the condition in the last message is met.";
const promptSystem = `${role} Answer with JSON only: {"ok": true}, or {"ok": false, "reason": "why not"}. Add "impossible": true if it can never be met.`;
const agentSystem = `${role} Look at the project with the tools, then give your verdict by calling StructuredOutput.`;

const verdictTool: Anthropic.Tool = {
  name: "StructuredOutput",
  description: "Give the verdict, once, at the end.",
  input_schema: {
    type: "object",
    properties: { ok: { type: "boolean" }, reason: { type: "string" } },
    required: ["ok"],
  },
};

type Ask = (
  request: Omit<Anthropic.MessageCreateParamsNonStreaming, "model" | "max_tokens">,
) => Promise<Anthropic.Message>;

/** Takes its key from the engine's options and environment alone, never from this process's. */
function askerFor(handler: ModelHandler, { env, model = {}, settings, event, signal }: Job): Ask {
  const { baseURL = env.ANTHROPIC_BASE_URL, apiKey = env.ANTHROPIC_API_KEY } = model;
  const authToken = env.ANTHROPIC_AUTH_TOKEN;
  if (!apiKey && !authToken) throw new Error(`A ${handler.type} hook calls a model, and ANTHROPIC_API_KEY is not set.`);
  const client = new Anthropic({
    baseURL: baseURL || "https://api.anthropic.com",
    apiKey: apiKey || null,
    authToken: authToken || null,
  });
  // Behind a custom base URL the host cannot count on a small model, and uses the session's.
  const name = handler.model ?? model.name ?? (baseURL ? (event.model ?? settings.model) : undefined) ?? smallModel;
  return (request) => client.messages.create({ ...request, model: name, max_tokens: 4096 }, { signal });
}

function judgementIn(value: unknown): Judgement {
  if (isRecord(value) && typeof value.ok === "boolean") return value as unknown as Judgement;
  throw new Error('The model did not answer with {"ok": true} or {"ok": false}.');
}

async function judgeByPrompt(ask: Ask, question: string, { event, conversation = [] }: Job): Promise<Judgement> {
  const before = events[event.hook_event_name].sendsBack ? (conversation as Anthropic.MessageParam[]) : [];
  const { content } = await ask({ system: promptSystem, messages: [...before, { role: "user", content: question }] });
  const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
  return judgementIn(attempt(() => JSON.parse(text.trim().replace(/^```\w*|```$/g, ""))));
}

async function judgeByAgent(ask: Ask, question: string, job: Job): Promise<Judgement> {
  const messages: Anthropic.MessageParam[] = [{ role: "user", content: question }];
  for (let turn = 0; turn < maxAgentTurns; turn++) {
    const { content } = await ask({ system: agentSystem, messages, tools: [...readOnlyTools, verdictTool] });
    const calls = content.filter((block) => block.type === "tool_use");
    const verdict = calls.find(({ name }) => name === verdictTool.name);
    if (verdict) return judgementIn(verdict.input);
    const results = calls.map(async ({ id, name, input }): Promise<Anthropic.ToolResultBlockParam> => {
      const outcome = await useTool(name, input as Record<string, unknown>, job).then(
        (text) => ({ content: text }),
        (error) => ({ content: messageOf(error), is_error: true }),
      );
      return { type: "tool_result", tool_use_id: id, ...outcome };
    });
    const reply = calls.length ? await Promise.all(results) : `Call ${verdictTool.name} now.`;
    messages.push({ role: "assistant", content }, { role: "user", content: reply });
  }
  throw new Error(`The agent gave no verdict in ${maxAgentTurns} turns.`);
}

export async function runModel(handler: ModelHandler, job: Job): Promise<HandlerResult> {
  const { type, prompt, continueOnBlock } = handler;
  const json = JSON.stringify(job.event);
  const question = prompt.includes("$ARGUMENTS")
    ? prompt.replaceAll("$ARGUMENTS", () => json)
    : `${prompt}\n\nARGUMENTS: ${json}`;
  const judge = type === "prompt" ? judgeByPrompt : judgeByAgent;
  const { ok, reason = "", impossible } = await judge(askerFor(handler, job), question, job);
  const stopping = job.event.hook_event_name.endsWith("Stop");
  if (ok || (type === "prompt" && stopping && impossible)) return printed(undefined);
  if (type === "agent") return printed({ decision: "block", reason: `Agent hook condition was not met: ${reason}` });
  const ends = !stopping && !continueOnBlock;
  return printed({
    decision: "block",
    reason: `[${prompt}]: ${reason}`,
    ...(ends && { continue: false, stopReason: reason }),
  });
}
