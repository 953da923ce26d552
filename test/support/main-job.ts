import { join } from "node:path";
import { expect } from "vitest";
import { sandbox } from "./box.ts";
import { bash, claude, tool } from "./claude.ts";

/** A project with work to lose, a secret, and a test that fails from when `notes.txt` exists until `orders.txt` does. */
export function busyProject() {
  const box = sandbox();
  box.write("package.json", '{"scripts":{"test":"test ! -e notes.txt || ls orders.txt"}}');
  box.git("add", ".");
  box.git("commit", "-qm", "Add a test");
  box.write("README.md", "uncommitted work\n");
  box.write(".env", "TOKEN=MARK_SECRET\n");
  return box;
}

/** `host` holds options for `claude`. */
export async function expectMainJob(box, host = {}) {
  const run = await claude(box, {
    ...host,
    args: ["--include-hook-events"],
    turns: [
      [bash("echo ordinary > notes.txt")],
      [bash("cd . && env A=1 sh -c 'git reset --hard'")],
      [bash("cat .env")],
      [tool("Read", { file_path: join(box.project, ".env") })],
      "done",
      [bash("echo more >> notes.txt")],
      "done",
      [bash("touch orders.txt")],
      "done",
      [bash("touch too-late.txt")],
    ],
  });
  const firstAnswer = run.events.find(
    ({ subtype, hook_event }) => subtype === "hook_response" && hook_event === "PreToolUse",
  );
  const refusals = run.requests
    .at(-1)
    .body.messages.filter((message) => /Stop hook feedback.*No such file or directory/.test(JSON.stringify(message)));

  // Where the mod carries the guard, no hook starts.
  if (firstAnswer) expect(firstAnswer).toMatchObject({ outcome: "success", stdout: "" });
  expect(run.toolResults.map(({ is_error }) => Boolean(is_error))).toEqual([false, true, true, true, false, false]);
  expect(box.read("README.md")).toBe("uncommitted work\n");
  expect(run.sent).not.toContain("MARK_SECRET");
  expect(refusals).toHaveLength(2);
  expect([box.exists("orders.txt"), box.exists("too-late.txt")]).toEqual([true, false]);
}
