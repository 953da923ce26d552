import { once } from "node:events";
import { createServer } from "node:http";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { request } from "./http.ts";

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

test("a redirect is handed back, not followed", async () => {
  const url = await serve((_, response) => response.writeHead(307, { location: "/other" }).end("moved"));
  expect(await request(url, { body: "{}" })).toEqual({ ok: false, status: 307, body: "moved" });
});

test.each([
  ["says nothing", () => {}],
  ["stalls in the body", (_, response) => response.write("{")],
])("a server that %s meets the timeout, whatever is collected meanwhile", async (_, handler) => {
  setFlagsFromString("--expose-gc");
  const collecting = setInterval(runInNewContext("gc"), 50);
  onTestFinished(() => clearInterval(collecting));
  const options = { timeoutMs: 300, signal: new AbortController().signal };
  await expect(request(await serve(handler), options)).rejects.toThrow("no answer in time");
});
