import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const tool = (name, input) => ({ type: "tool_use", name, input });
export const bash = (command) => tool("Bash", { command });

function stream(response, message, content) {
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  send("message_start", { message: { ...message, content: [], stop_reason: null } });
  content.forEach((block, index) => {
    const isText = block.type === "text";
    const delta = isText
      ? { type: "text_delta", text: block.text }
      : { type: "input_json_delta", partial_json: JSON.stringify(block.input) };
    send("content_block_start", { index, content_block: { ...block, ...(isText ? { text: "" } : { input: {} }) } });
    send("content_block_delta", { index, delta });
    send("content_block_stop", { index });
  });
  send("message_delta", { delta: { stop_reason: message.stop_reason }, usage: message.usage });
  send("message_stop", {});
  response.end();
}

/** A Messages API on loopback whose replies come from `reply(body)`: a string, a list of content blocks, or `{ status, headers }`. */
export async function scriptedModel(reply) {
  const requests = [];
  let ids = 0;
  const server = createServer(async (request, response) => {
    if (!/^\/v1\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end("{}");
    const body = await json(request).catch(() => undefined);
    if (!body) return response.destroy();
    requests.push({ at: performance.now(), headers: request.headers, body });
    const said = await reply(body);
    if (said.status) {
      const error = { type: said.status === 429 ? "rate_limit_error" : "overloaded_error", message: "Not now." };
      const headers = { "content-type": "application/json", "x-should-retry": "false", ...said.headers };
      return response.writeHead(said.status, headers).end(JSON.stringify({ type: "error", error }));
    }
    const blocks = typeof said === "string" ? [{ type: "text", text: said }] : said;
    const content = blocks.map((block) => (block.type === "tool_use" ? { id: `toolu_${++ids}`, ...block } : block));
    const message = {
      id: `msg_${++ids}`,
      type: "message",
      role: "assistant",
      model: body.model,
      usage: { input_tokens: 10, output_tokens: 10 },
      stop_reason: content.some((block) => block.type === "tool_use") ? "tool_use" : "end_turn",
    };
    if (body.stream) return stream(response, message, content);
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ ...message, content }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

/** Gives `turns` in order to the main loop, then "done". A turn may be a function of the request. */
export function inTurn(turns) {
  const queue = [...turns];
  return (body) => {
    const turn = body.tools?.length ? (queue.shift() ?? "done") : "ok";
    return typeof turn === "function" ? turn(body) : turn;
  };
}
