import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox, shellEvent } from "./support/box.ts";
import { patiently } from "./support/held.ts";

const logOf = (box, ...flags) => expect.poll(() => box.json(["daemon", "log", ...flags]), patiently);
const entry = (fields) => expect.objectContaining(fields);

test("a decision that could not be stored is mentioned, and doctor and the log show the errors", async () => {
  const box = sandbox();
  await box.init();
  await box.cli(["daemon", "stop"]);
  await box.exec(["sh", "-c", 'rm -f "$0"*', join(box.dirs.state, "tenterhook.db")]);
  mkdirSync(join(box.dirs.state, "tenterhook.db"));
  await box.cli(["daemon", "start"]);

  expect((await box.relay(shellEvent("rm -rf ~"))).verdict).toBe("deny");
  await logOf(box, "--errors").toContainEqual(entry({ source: "decision log", pid: box.daemonPid() }));
  await logOf(box, "--errors").toContainEqual(entry({ source: expect.stringMatching(/^task /) }));
  const atPrompt = async () => (await box.relay({ hook_event_name: "UserPromptSubmit", prompt: "Go on" })).stdout;
  await expect.poll(atPrompt, patiently).toContain("(deny, on PreToolUse) was given but could not be logged");
  expect((await box.json(["doctor"])).checks).toContainEqual(entry({ name: "errors", status: "warning" }));
  expect((await box.cli(["daemon", "log"])).stdout).toMatch(/Exited: it was told to stop.*Started.*error/s);
});

test("a healthy daemon logs no error, and an event only under the debug switch, without its content", async () => {
  const box = sandbox();
  await box.init();
  await box.relay({ hook_event_name: "SessionStart", source: "startup" });
  await box.relay(shellEvent("echo quiet"));
  await box.relay(shellEvent("rm -rf ~ # MARK_CONTENT"), { env: { TENTERHOOK_DEBUG: "1" } });

  await logOf(box).toEqual([
    entry({ level: "info" }),
    entry({ level: "debug", message: expect.stringMatching(/^PreToolUse Bash .*: deny \(.*guard [\d.]+ ms deny/) }),
  ]);
  expect(box.read(join(box.dirs.state, "daemon.log"))).not.toContain("MARK_CONTENT");
  expect((await box.json(["daemon", "status"])).state["daemon.recent-events"]).toBeGreaterThan(0);
});

test("a daemon that cannot start says why, and so does a hook that runs without one", async () => {
  const box = sandbox();
  const { build } = await box.json(["daemon", "start"]);
  await box.cli(["daemon", "stop"]);
  mkdirSync(join(box.dirs.state, "run", build, "endpoint.json"));
  expect((await box.hook('{"hook_event_name":"PreToolUse","tool_na')).verdict).toBe("ask");

  expect(await box.json(["daemon", "log"])).toContainEqual(entry({ message: expect.stringContaining("cut off") }));
  await logOf(box).toContainEqual(entry({ source: "daemon crashed", message: expect.stringContaining("EISDIR") }));
  await box.exec(["rm", join(box.dirs.state, "run", build, "starting")]);
});
