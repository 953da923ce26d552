import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../../../test/support/box.ts";

const write = (file_path, tool_response = "File created") => ({
  tool_name: "Write",
  tool_input: { file_path },
  tool_response,
});
const writes = (count, response = undefined) =>
  Array.from({ length: count }, (_, index) => write(`f${index}`, response));
const batch = (box, tool_calls) => box.hook({ hook_event_name: "PostToolBatch", tool_calls });

test("more than 20 files end the turn, counted once each and only if written", async () => {
  const box = sandbox();
  expect((await batch(box, writes(21))).answer.reason).toMatch(/21 files.*limit is 20/);
  expect((await batch(box, [...writes(20), ...writes(20)])).stdout).toBe("");
  expect((await batch(box, writes(30, "<tool_use_error>File has not been read</tool_use_error>"))).stdout).toBe("");
});

test("files that a shell line names count too", async () => {
  const box = sandbox();
  const shell = (command) => [{ tool_name: "Bash", tool_input: { command }, tool_response: "" }];
  expect((await batch(box, [...writes(19), ...shell("echo > a; touch b")])).verdict).toBe("block");
  expect((await batch(box, [...writes(19), ...shell("echo > a; cat b > /dev/null")])).verdict).toBe("pass");
});

test("a lower limit holds at once, a higher one only once it is trusted, and the user's is never raised", async () => {
  const box = sandbox();
  box.write(".tenterhook/config.yaml", "batch: { maxFiles: 2 }");
  expect((await batch(box, writes(3))).verdict).toBe("block");
  box.write(".tenterhook/config.yaml", "batch: { maxFiles: off }");
  expect((await batch(box, writes(21))).verdict).toBe("block");
  await box.trust();
  expect((await batch(box, writes(21))).verdict).toBe("pass");
  box.write(join(box.dirs.config, "config.yaml"), "batch: { maxFiles: 5 }");
  expect((await batch(box, writes(6))).verdict).toBe("block");
});
