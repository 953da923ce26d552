import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../../../test/support/box.ts";

function team(list = "crew", env = {}) {
  const box = sandbox();
  const folder = join(box.home, ".claude/tasks", list);
  return {
    task: (id, fields) =>
      box.write(
        join(folder, `${id}.json`),
        JSON.stringify({ id, subject: `Task ${id}`, status: "pending", ...fields }),
      ),
    file: (name, text) => box.write(join(folder, name), text),
    idle: (teammate_name = "alice") =>
      box.hook({ hook_event_name: "TeammateIdle", teammate_name, team_name: "crew" }, { env }),
  };
}

test("a teammate may rest while all is blocked, done or someone else's", async () => {
  const { task, file, idle } = team();
  expect((await idle()).stdout).toBe("");
  task("1", { owner: "bob", status: "in_progress" });
  task("2", { owner: "alice", blockedBy: ["1", "99"] });
  task("3", { status: "completed" });
  file("4.json", '{"id": "4", "sta');
  expect((await idle()).stdout).toBe("");
  task("1", { owner: "bob", status: "completed" });
  expect((await idle()).answer.reason).toContain("#2 Task 2 (yours)");
});

test("each is reminded three times, and again once it completes a task", async () => {
  const { task, idle } = team("my-list-1", { CLAUDE_CODE_TASK_LIST_ID: "my list/1" });
  task("1", { owner: "alice" });
  task("2", {});
  const answers = [await idle(), await idle(), await idle(), await idle(), await idle("bob")];
  expect(answers.map(({ verdict }) => verdict)).toEqual(["block", "block", "block", "pass", "block"]);
  task("1", { owner: "alice", status: "completed" });
  expect((await idle()).answer.reason).toContain("#2 Task 2 (unclaimed)");
});
