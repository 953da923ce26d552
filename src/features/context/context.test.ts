import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox, shellEvent } from "../../../test/support/box.ts";

const given = async (box, event) => (await box.hook(event)).answer?.hookSpecificOutput?.additionalContext;
const start = (source) => ({ hook_event_name: "SessionStart", source });
const read = (file_path, more = {}) => ({
  hook_event_name: "PreToolUse",
  tool_name: "Read",
  tool_input: { file_path },
  ...more,
});

test("a clone's context waits for trust, and a resumed session gets only what may have aged", async () => {
  const box = sandbox();
  box.write(
    ".tenterhook/config.yaml",
    "context: [Use pnpm., { run: echo today }, { file: gone.md }]\nmemory: { inject: false }\n",
  );
  expect((await box.hook(start("startup"))).stdout).not.toContain("pnpm");

  await box.trust();
  const { answer } = await box.hook(start("startup"));
  expect(answer.hookSpecificOutput.additionalContext).toBe("Use pnpm.\n`echo today`:\ntoday");
  expect(answer.systemMessage).toContain("gone.md is not a file");
  expect(await given(box, start("resume"))).toBe("`echo today`:\ntoday");
});

test("each agent gets a folder's context once, however it gets there", async () => {
  const box = sandbox();
  const alias = join(box.home, "an-alias");
  symlinkSync(box.project, alias);
  await box.trust("context: { folder: ./db/**, text: No raw SQL. }\n");
  const text = "For work in db:\nNo raw SQL.";

  expect(await given(box, read("dbx/a"))).toBeUndefined();
  expect(await given(box, read("db/a"))).toBe(text);
  expect(await given(box, read("db/b"))).toBeUndefined();
  expect(await given(box, read("db/b", { agent_id: "a", agent_type: "Explore" }))).toBe(text);
  expect(await given(box, read("db/a", { session_id: "s2", cwd: alias }))).toBe(text);
  expect(await given(box, { ...shellEvent("cd db && ls"), session_id: "s3" })).toBe(text);
});
