import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A webhook's receiving end on loopback, until the current test ends. `status` may never resolve. */
export async function receiver(status = (_count) => 200) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { url, method, headers } = request;
    requests.push({ url, method, headers, body: JSON.parse((await text(request)) || "null") });
    response.writeHead(await status(requests.length)).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/hook`, requests };
}
