import { expect, test } from "vitest";
import { sandbox, shellEvent } from "../../../test/support/box.ts";
import { parseConfig } from "../../config/parse.ts";
import { sections } from "./config.ts";

const prompt = { hook_event_name: "UserPromptSubmit", prompt: "go" };
const stop = { hook_event_name: "Stop", stop_hook_active: false };

test.each([
  ["on: AfterToolUse, run: x", 'Did you mean "PreToolUse"|must be one of'],
  ["on: WorktreeCreate, run: x", 'use the key "worktrees"'],
  ["on: Stop, match: Bash, run: x", "Stop has no matcher"],
  ['on: PreToolUse, match: "Bash(git *)", run: x', "the tool's name alone"],
  ["on: SessionEnd, run: x, onFailure: block", "SessionEnd cannot be answered with block"],
  ["on: SessionStart, run: x, files: a", "SessionStart concerns no files"],
  ["on: Stop, run: x, output: tell-model", "never let the agent finish"],
  ['on: FileChanged, run: x, files: "*.env"', "without globs"],
  ['on: PostToolUse, run: "gofmt -w $CLAUDE_FILE_PATH"', 'write "\\$@"'],
  ['on: PostToolUse, run: "eslint {files}"', 'write "\\$@"'],
])("{ %s } is refused", (entry, message) => {
  const { problems } = parseConfig(`commands: [{ ${entry} }]`, "config.yaml", "project", sections);
  expect(problems[0].message).toMatch(new RegExp(message));
});

test("a command waits for trust, reads the event, and says nothing when it succeeds", async () => {
  const box = sandbox();
  box.write(".tenterhook/config.yaml", "commands: [{ on: PreToolUse, match: Bash, run: cat > seen; echo noise }]\n");
  await box.hook(shellEvent("ls"));
  expect(box.exists("seen")).toBe(false);

  await box.trust();
  expect((await box.hook(shellEvent("ls"))).stdout).toBe("");
  expect(JSON.parse(box.read("seen")).tool_input).toEqual({ command: "ls" });
});

test("each meaning of failure reaches its reader, and a timeout is a failure", async () => {
  const box = sandbox();
  await box.trust(`commands:
  - { on: PreToolUse, run: echo A; exit 1, name: a }
  - { on: PreToolUse, run: echo B; exit 2, name: b, onFailure: tell-model }
  - { on: PreToolUse, run: sleep 100, name: c, timeout: 200ms, onFailure: ask }
  - { on: PreToolUse, run: echo D; exit 1, onFailure: ignore }
  - { on: PreToolUse, run: echo E, output: tell-model }
  - { on: PreCompact, run: echo F; exit 1, name: f }
`);

  expect((await box.hook(shellEvent("ls"))).answer).toMatchObject({
    systemMessage: "Tenterhook: a exited 1:\nA",
    hookSpecificOutput: {
      additionalContext: "b exited 2:\nB\nE",
      permissionDecision: "ask",
      permissionDecisionReason: expect.stringContaining("c timed out"),
    },
  });
  expect((await box.hook({ hook_event_name: "PreCompact", trigger: "auto" })).stdout).toBe("");
  expect((await box.hook(prompt)).answer.systemMessage).toBe("Tenterhook: on PreCompact, f exited 1.");
});

test("at a stop a command gets the turn's files, however many, and does not run for a question", async () => {
  const box = sandbox();
  await box.trust(`commands: [{ on: Stop, files: gen, run: 'printf "%s\\n" "$@" >> ~/changed' }]\n`);
  box.write("gen/deleted", "");
  await box.hook(prompt);
  for (let index = 0; index < 1500; index++) box.write(`gen/${String(index).padStart(200, "0")}`, "");
  await box.exec("rm gen/deleted");

  await box.hook(stop);
  await box.hook(prompt);
  await box.hook(stop);
  expect(box.read("../changed").trim().split("\n")).toHaveLength(1500);
});

test("the host's internal agents run no command", async () => {
  const box = sandbox();
  await box.trust("commands: [{ on: SubagentStop, match: reviewer, run: echo >> ran }]\n");

  for (const agent_type of ["", "Explore", "reviewer"])
    await box.hook({ hook_event_name: "SubagentStop", agent_id: "a", agent_type });
  expect(box.read("ran")).toBe("\n");
});

test("a match that would backtrack for ever is answered, with the daemon and without", async () => {
  const box = sandbox();
  await box.trust(`commands:
  - { on: PreToolUse, match: "^mcp__(a+)+b$", run: touch never }
  - { on: PreToolUse, match: "^(?!Read$)", run: echo ran >> log }
`);
  await box.init();
  box.write("log", "");
  const event = { hook_event_name: "PreToolUse", tool_name: `mcp__${"a".repeat(60)}`, tool_input: {} };
  await box.hook(event);
  await box.relay(event);
  expect([box.read("log"), box.git("status", "--short", "never")]).toEqual(["ran\nran\n", ""]);
});
