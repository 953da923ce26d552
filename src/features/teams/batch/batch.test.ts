import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../../../test/support/box.ts";
import { answer } from "../../../runtime/answer.ts";
import timeline, { savesBeforeCalls } from "../../timeline/index.ts";
import { batch } from "../index.ts";

const write = (file_path) => ({ name: "Write", input: { file_path } });
const writes = (count, prefix = "f") => Array.from({ length: count }, (_, index) => write(`${prefix}${index}`));
const shell = (command) => ({ name: "Bash", input: { command } });

let replies = 0;

async function fire(box, event) {
  const request = { route: "claude", body: box.eventText(event), env: box.env };
  return JSON.parse(
    (await answer(request, { resident: false, features: [timeline, batch, savesBeforeCalls] })).text || "{}",
  );
}

/** Plays one reply of the model, and gives the reasons for which the turn was ended. */
async function play(box, calls, { refused = false, transcript = true } = {}) {
  const id = `reply-${replies++}`;
  const content = calls.map((call, index) => ({ type: "tool_use", id: `${id}.${index}.`, ...call }));
  const transcript_path = transcript
    ? box.write(join(box.root, "t.jsonl"), JSON.stringify({ message: { id, content } }))
    : "";
  const reasons = [];
  for (const { id: tool_use_id, name: tool_name, input: tool_input } of content) {
    const said = await fire(box, {
      hook_event_name: "PreToolUse",
      transcript_path,
      tool_use_id,
      tool_name,
      tool_input,
    });
    if (said.continue === false) reasons.push(said.stopReason);
    if (!refused && tool_input.file_path) box.write(tool_input.file_path, tool_use_id);
  }
  if (reasons.length) await fire(box, { hook_event_name: "UserPromptSubmit", prompt: "go on" });
  return reasons;
}

test("more than 20 files in one reply end the turn, counted once each and only if written", async () => {
  const box = sandbox();
  expect(await play(box, writes(25))).toEqual([expect.stringMatching(/25 files.*limit is 20/)]);
  expect(await play(box, [...writes(20), ...writes(20)])).toEqual([]);
  expect(await play(box, writes(20, "g"))).toEqual([]);
  expect(await play(box, writes(30, "h"), { refused: true })).toEqual([]);
});

test("files that a shell line names count too", async () => {
  const box = sandbox();
  expect(await play(box, [...writes(19), shell("echo > a; touch b")])).toHaveLength(1);
  expect(await play(box, [...writes(19), shell("echo > a; cat b > /dev/null")])).toEqual([]);
});

test("with no transcript, and no hook at the end of a batch, the writes of several replies are not added up", async () => {
  const box = sandbox();
  for (const prefix of "ab") expect(await play(box, writes(15, prefix), { transcript: false })).toEqual([]);
});

test("a lower limit holds at once, a higher one only once it is trusted, and the user's is never raised", async () => {
  const box = sandbox();
  box.write(".tenterhook/config.yaml", "batch: { maxFiles: 2 }");
  expect(await play(box, writes(3))).toHaveLength(1);
  box.write(".tenterhook/config.yaml", "batch: { maxFiles: off }");
  expect(await play(box, writes(21))).toHaveLength(1);
  await box.trust();
  expect(await play(box, writes(21))).toEqual([]);
  box.write(join(box.dirs.config, "config.yaml"), "batch: { maxFiles: 5 }");
  expect(await play(box, writes(6))).toHaveLength(1);
});
