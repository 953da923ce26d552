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
  const env = { ...box.env, CLAUDE_CODE_SESSION_ATTENDED: "1" };
  const send = (event) =>
    answer({ route: "claude", body: box.eventText(event), env }, { resident: false, features: [approvals] });
  const pending = async () => listHeld(await openTables(box.dirs, approvalTables));
  return { send, pending };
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
