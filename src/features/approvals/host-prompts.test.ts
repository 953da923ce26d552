import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox, shellEvent, verdictOf } from "../../../test/support/box.ts";
import { answer } from "../../runtime/answer.ts";
import { openTables } from "../../store/tables.ts";
import approvals from "./index.ts";
import { approvalTables, listHeld } from "./table.ts";

function atTerminal() {
  const box = sandbox();
  box.write(join(box.dirs.config, "config.yaml"), "approvals: { hold: [npm publish], wait: 20s }");
  const env = { ...box.env, CLAUDE_CODE_SESSION_ATTENDED: "1", CLAUDE_PID: String(process.pid) };
  const send = (event) =>
    answer({ route: "claude", body: box.eventText(event), env }, { resident: false, features: [approvals] });
  const pending = async () => listHeld(await openTables(box.dirs, approvalTables));
  const records = async () => listHeld(await openTables(box.dirs, approvalTables), { all: true });
  const backAtWork = (sessionId) =>
    box.write(
      join(box.home, `.claude/sessions/${process.pid}.json`),
      JSON.stringify({ sessionId, status: "busy", statusUpdatedAt: Date.now() + 1 }),
    );
  return { send, pending, records, backAtWork };
}

const call = (id) => ({ ...shellEvent(`npm publish --tag ${id}`), tool_use_id: id });
const promptFor = (id) => ({ ...call(id), hook_event_name: "PermissionRequest", tool_use_id: undefined });
const batchOf = (id) => ({ hook_event_name: "PostToolBatch", tool_calls: [call(id)] });

test.each([
  ["answered", batchOf("a")],
  ["cancelled", { hook_event_name: "Interrupt" }],
])("a prompt that is %s before its hook has held the call leaves nothing on the list", async (_, ending) => {
  const { send, pending } = atTerminal();
  expect(verdictOf((await send(call("a"))).text)).toBe("ask");
  await (await send(ending)).watch();
  expect((await send(promptFor("a"))).text).toBe("");
  expect(await pending()).toEqual([]);
});

test("the late end of one batch does not keep the next batch's call on the list", async () => {
  const { send, pending } = atTerminal();
  await (await send({ hook_event_name: "Interrupt" })).watch();
  await send(call("a"));
  const firstEnd = await send(batchOf("a"));
  await send(call("b"));
  await firstEnd.watch();
  const prompt = send(promptFor("b"));
  await expect.poll(pending, { timeout: 15_000 }).toMatchObject([{ call: "b" }]);
  await (await send(batchOf("b"))).watch();
  expect(await pending()).toEqual([]);
  expect((await prompt).text).toBe("");
});

test("an Escape at once after Yes is no refusal, and one with two prompts open is not pinned on the first", async () => {
  const { send, pending, records } = atTerminal();
  const interruptAt = async (ids, reason) => {
    const prompts = [];
    for (const id of ids) {
      await send(call(id));
      prompts.push(send(promptFor(id)));
      await expect.poll(pending, { timeout: 15_000 }).toHaveLength(prompts.length);
    }
    await (await send({ hook_event_name: "Interrupt", reason, via: "terminal" })).watch();
    await Promise.all(prompts);
  };
  await interruptAt(["a"], "stop");
  await interruptAt(["b", "c"], "permission_denied");
  expect((await records()).map(({ call, state, ran }) => `${call} ${state} ${ran}`).sort()).toEqual([
    "a approved null",
    "b withdrawn null",
    "c denied false",
  ]);
});

test.each([
  ["an Escape at its prompt", "permission_denied", false, { state: "denied", ran: false }],
  ["an Escape at a later prompt", "permission_denied", true, { state: "approved", ran: true }],
  ["an Escape while it runs", "stop", false, { state: "approved", ran: true }],
])("a call that was taken for allowed, as its host was at work, ends with %s", async (_, reason, later, outcome) => {
  const { send, pending, records, backAtWork } = atTerminal();
  await send(call("a"));
  const prompt = send(promptFor("a"));
  await expect.poll(pending, { timeout: 15_000 }).toHaveLength(1);
  backAtWork((await pending())[0].session);
  await prompt;
  expect(await records()).toMatchObject([{ state: "approved", via: "terminal", ran: null }]);
  if (later) await send({ ...shellEvent("make"), hook_event_name: "PermissionRequest", tool_use_id: undefined });
  await (await send({ hook_event_name: "Interrupt", reason })).watch();
  expect(await records()).toMatchObject([{ ...outcome, via: "terminal" }]);
});
