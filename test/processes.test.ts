import { expect, onTestFinished, test, vi } from "vitest";
import { isAttended } from "../src/hosts/copilot/decode.ts";
import { sandbox, shellEvent } from "./support/box.ts";
import { patiently, publishingBox } from "./support/held.ts";

// What is learnt from other processes. `npm run test:mac-like` runs these with `ps` and no /proc.

test.each([
  [[], true],
  [["-p", "Fix it"], false],
])("Copilot with the arguments %j is attended: %s", async (args, attended) => {
  const box = sandbox();
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const host = box.write("copilot", "echo $$ > pid; sleep 600; true");
  void box.exec(["sh", host, ...args], { signal: stop.signal });
  const pid = await vi.waitUntil(() => box.exists("pid") && Number(box.read("pid")), patiently);

  expect(isAttended({ pid, id: box.root })).toBe(attended);
});

test("an agent that clears its environment still cannot approve its own call, and a person can", async () => {
  const box = publishingBox("approvals: { hold: [npm publish] }");
  box.write("event", box.eventText(shellEvent("npm publish")));
  const script = `CLAUDE_PID=$$ tenterhook hook < event > answer &
    until [ -s id ]; do sleep 0.2; done
    env -i HOME="$HOME" PATH="$PATH" tenterhook approve "$(cat id)" 2> said
    touch tried; wait`;
  const session = box.exec(["sh", box.write("claude", script)], { timeoutMs: 300_000 });
  const { id } = await box.held();
  box.write("id", id);
  await vi.waitUntil(() => box.exists("tried"), patiently);

  expect(box.read("said")).toContain("inside an agent's session");
  expect(await box.cli(["approve", id])).toMatchObject({ code: 0 });
  await session;
  expect(box.read("answer")).not.toContain("deny");
});
