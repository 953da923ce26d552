import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { sandbox, shellEvent } from "../../../test/support/box.ts";

const prompt = { hook_event_name: "UserPromptSubmit", prompt: "go" };
const permission = { ...shellEvent("touch x"), hook_event_name: "PermissionRequest" };
const states = async (box) => (await box.json(["ps"])).map(({ session, state }) => `${session} ${state}`);
const eventually = (read) => expect.poll(read, { timeout: 30_000 });

test("ps lists the sessions that wait first, with their project and branch", async () => {
  const box = sandbox();
  await box.hook({ hook_event_name: "SessionStart", source: "startup", session_id: "resting" });
  await box.hook({ ...permission, session_id: "asking" });
  await box.hook({ ...prompt, session_id: "busy" });
  await eventually(() => states(box)).toEqual(["asking waiting", "busy working", "resting idle"]);
  const [first] = await box.json(["ps"]);
  expect(first).toMatchObject({ host: "claude", project: box.project, branch: "main", detail: "permission for Bash" });
  expect((await box.cli(["ps"])).stdout).toMatch(/asking +claude +~\/app +main +waiting +\d+s/);
});

test("a host that is killed in the middle of a turn leaves the list", async () => {
  const box = sandbox();
  const host = spawn("sleep", ["600"]);
  onTestFinished(() => void host.kill());
  await box.hook(prompt, { env: { CLAUDE_PID: String(host.pid) } });
  await eventually(() => states(box)).toEqual(["s1 working"]);
  host.kill("SIGKILL");
  await eventually(() => states(box)).toEqual([]);
  expect(await box.json(["ps", "--all"])).toMatchObject([{ state: "idle", detail: "its process is gone" }]);
});
