import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { sandbox } from "../../../test/support/box.ts";
import { post } from "./post.ts";

async function session() {
  const box = sandbox();
  const path = join(box.root, "s");
  const received = [];
  const server = createServer(async (socket) => received.push(await text(socket)));
  await once(server.listen(path), "listening");
  onTestFinished(() => void server.close());
  return { box, received, env: { ...box.env, CLAUDE_CODE_MESSAGING_SOCKET: path, CLAUDE_CODE_MESSAGING_TOKEN: "t" } };
}

test("words and piped text arrive as one message, after the token", async () => {
  const { box, received, env } = await session();
  await box.cli(["post", 'say "hi"', "-"], { env, stdin: "\uFEFFline é\r\n\x1b[31mred\x1b[0m\r\n" });
  await expect.poll(() => received, { timeout: 20_000 }).toHaveLength(1);
  expect(received[0].trim().split("\n").map(JSON.parse)).toEqual([
    { type: "auth", token: "t" },
    { type: "user", message: { role: "user", content: 'say "hi"\nline é\nred' } },
  ]);
});

test("what cannot be posted fails with the cause", async () => {
  const { box, env } = await session();
  const gone = { CLAUDE_CODE_MESSAGING_SOCKET: join(box.root, "gone") };
  const results = [
    await box.cli(["post", "hi"]),
    await box.cli(["post", "hi"], { env: gone }),
    await box.cli(["post"], { env, stdin: "\n" }),
    await box.cli(["post"], { env, stdin: "x".repeat(1e6) }),
  ];
  const causes = ["no session", "did not take", "empty", "over the limit"];
  expect(results).toMatchObject(causes.map((cause) => ({ code: 1, stderr: expect.stringContaining(cause) })));
});

test("posted lines start five turns at most, until the person speaks", async () => {
  const { box, env } = await session();
  const prompt = (words) => box.hook({ hook_event_name: "UserPromptSubmit", prompt: words }, { env });
  for (let round = 0; round < 5; round++) {
    await post(env, `started ${round}`);
    await post(env, `finished ${round}`);
    await prompt(`started ${round}`);
    await box.hook({ hook_event_name: "Stop" }, { env });
  }
  await expect(post(env, "again")).rejects.toThrow("5 turns");
  await prompt("Carry on");
  await expect(post(env, "again")).resolves.toBeUndefined();
});

test("with no hooks to count turns, the same line is not posted for ever", async () => {
  const { env } = await session();
  for (let round = 0; round < 5; round++) await post(env, "still red");
  await expect(post(env, "still red")).rejects.toThrow("5 times");
});
