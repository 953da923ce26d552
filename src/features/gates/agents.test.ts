import { expect, test } from "vitest";
import { gatedProject } from "../../../test/support/gated.ts";

async function started(agent, type) {
  const subagent = agent.as(type);
  await subagent.send({ hook_event_name: "SubagentStart" });
  return subagent;
}

test("only the subagents that a gate names meet it, and never the host's own", async () => {
  const { session, runs } = await gatedProject({ gate: { agents: "Coder" } });
  const agent = await session();
  for (const type of ["Explore", ""]) {
    const subagent = await started(agent, type);
    await subagent.write("status", `bad by ${type}`);
    expect(await subagent.stop()).toEqual({});
  }
  expect(runs()).toBe(0);
  expect((await agent.stop()).decision).toBe("block");
});

test("a subagent answers for its own changes, on a budget of its own", async () => {
  const { session } = await gatedProject({ gate: { agents: "*" } });
  const agent = await session();
  const [coder, reader, internal] = [await started(agent, "coder"), await started(agent, "reader"), agent.as("")];
  await reader.shell("node -v");
  await coder.write("status", "bad");
  expect([await reader.stop(), await internal.stop()]).toEqual([{}, {}]);
  const answers = [await coder.stop(), await coder.stop(), await coder.stop()];
  expect(answers.map(({ decision }) => decision)).toEqual(["block", "block", undefined]);
  expect(answers[0].reason).toContain("complete report again");
  expect((await agent.stop()).reason).toContain("1 of at most 5");
});

test("a subagent that waits for its own background command is not refused", async () => {
  const { session } = await gatedProject({ gate: { agents: "*" } });
  const coder = await started(await session(), "coder");
  await coder.write("status", "bad");
  const background_tasks = [{ id: "b1", type: "shell", status: "running", description: "build" }];
  expect((await coder.stop({ background_tasks })).decision).toBe("block");
  await coder.shell("node -v", { run_in_background: true });
  expect(await coder.stop({ background_tasks })).toEqual({});
});

test("a follow-up question needs no gate, and is asked once", async () => {
  const { session } = await gatedProject({
    config: "done: { followUps: [{ agents: reviewer, ask: Any risks left }] }",
  });
  const reviewer = (await session()).as("reviewer");
  expect((await reviewer.stop()).reason).toContain("Any risks left");
  expect(await reviewer.stop()).toEqual({});
});

test("a task that is let through in the end still leaves the stop to be refused", async () => {
  const { session } = await gatedProject();
  const agent = await session();
  const complete = () => agent.send({ hook_event_name: "TaskCompleted", task_id: "1", task_subject: "Mend" });
  expect(await complete()).toEqual({});
  await agent.write("status", "bad");
  const answers = [await complete(), await complete(), await complete(), await agent.stop()];
  expect(answers.map(({ decision }) => decision)).toEqual(["block", "block", undefined, "block"]);
});

test("a gate that posts refuses instead where there is no socket", async () => {
  const { session } = await gatedProject({ gate: { report: "post" } });
  const agent = await session();
  await agent.write("status", "bad");
  expect((await agent.stop()).decision).toBe("block");
});
