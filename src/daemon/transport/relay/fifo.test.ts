import { EventEmitter } from "node:events";
import { mkdtempSync, readSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { attempt } from "../../../lib/errors.ts";
import { run } from "../../../lib/process/run.ts";
import { listenOnFifos } from "./fifo.ts";

/** Tells of the first write, and of no later one, as macOS tells of none that is blocked. */
vi.mock("node:net", () => ({
  Socket: function Socket({ fd }) {
    const input = new EventEmitter();
    const chunk = Buffer.alloc(20);
    const timer = setInterval(() => {
      const size = attempt(() => readSync(fd, chunk));
      if (!size) return;
      clearInterval(timer);
      input.emit("data", chunk.subarray(0, size));
    }, 20).unref();
    return input;
  },
}));

test("on macOS, a request that the FIFO cannot hold is read although nothing tells of it", async () => {
  const folder = mkdtempSync(join(tmpdir(), "th-fifo-"));
  const platform = Object.getOwnPropertyDescriptor(process, "platform");
  onTestFinished(() => {
    Object.defineProperty(process, "platform", platform);
    rmSync(folder, { recursive: true });
  });
  listenOnFifos(folder, async ({ body }, _, reply) => reply(String(body.length)));
  Object.defineProperty(process, "platform", { value: "darwin" });
  const event = JSON.stringify({ prompt: "x".repeat(200_000) });

  const relay = `exec 4<0.out 5>0.in; echo "1 ping" >&5; read -r _ <&4
    printf '\\0%s\\0%s\\0' "1 claude Stop" "$(cat)" >&5; until read -r line <&4 && [ -n "$line" ]; do :; done; printf %s "$line"`;
  const { stdout } = await run(relay, { cwd: folder, env: process.env, stdin: event, timeoutMs: 60_000 });

  expect(stdout).toBe(`1 answer ${event.length}\\n`);
});
