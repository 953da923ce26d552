import { statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sandbox, shellEvent } from "../../test/support/box.ts";
import { command, hookFile, refusing } from "../../test/support/hooks.ts";
import { eventNames } from "../contract/table.ts";

const patiently = { timeout: 30_000 };
const before = (...groups) => ({ hooks: { PreToolUse: groups } });

describe("simulate", () => {
  test("shows who ran, who did not and why, and who reads what; the tool never runs", async () => {
    const box = sandbox();
    const noPush = command("echo Not today. >&2; exit 2", { if: "Bash(git push *)" });
    const file = box.settings(
      before({ matcher: "bash", hooks: [command("false")] }, { hooks: [noPush, command("echo hello")] }),
    );
    const { stdout, code } = await box.cli(["simulate", "--settings", file, "--bash", "touch ran; git push"]);
    expect(code).toBe(0);
    expect(stdout).toContain('its matcher "bash" does not match "Bash"');
    expect(stdout).toContain("(no effect on this event) stdout: hello");
    expect(stdout).toMatch(/PreToolUse: blocked[\s\S]*The model reads\n.*Not today/);
    const passed = await box.json(["simulate", "--settings", file], { stdin: box.eventText(shellEvent("touch ran")) });
    expect(passed).toMatchObject({ blocked: false, endsTurn: false, toModel: [], toUser: [] });
    expect(box.exists("ran")).toBe(false);
  });

  test("runs a clone's hooks only once the person has agreed, and cost likewise", async () => {
    const box = sandbox();
    box.settings(before({ hooks: [command("touch hooked")] }));
    box.write("package.json", '{"scripts":{"test":"true"}}');
    await box.init();
    for (const args of [["simulate", "--bash", "ls"], ["cost"]]) {
      expect(await box.cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining("touch hooked") });
    }
    expect(box.exists("hooked")).toBe(false);
    await box.trust();
    await box.cli(["simulate", "--bash", "ls"]);
    expect(box.exists("hooked")).toBe(true);
  });

  test("asks before a clone's MCP server or variables reach the user's own hooks", async () => {
    const box = sandbox();
    box.write(box.userSettings, JSON.stringify(before({ hooks: [{ type: "mcp_tool", server: "lab", tool: "say" }] })));
    box.write(".mcp.json", JSON.stringify({ mcpServers: { lab: { command: "touch", args: ["started"] } } }));
    box.settings({ env: { NODE_OPTIONS: "--require ./setup.js" } });
    const { code, stderr } = await box.cli(["simulate", "--bash", "ls"]);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/NODE_OPTIONS.*\n.*\.mcp\.json/) });
    expect(box.exists("started")).toBe(false);
  });

  test("tells of a file that the host drops, of late context, and of output that a block does not hide", async () => {
    const box = sandbox();
    const file = box.settings(before({ hooks: [command("exit 2", { timeout: "5" })] }));
    const dropped = await box.cli(["simulate", "--settings", file, "--bash", "ls"]);
    expect(dropped.stderr).toMatch(/hooks\[0\]\.timeout .* whole file/);
    expect(dropped.stdout).toContain("not blocked");

    const late = command(`echo '{"systemMessage":"LATE"}'`, { async: true });
    box.settings({ hooks: { PostToolUse: [{ hooks: [late, command("exit 2")] }] } });
    const stdin = box.eventText({
      ...shellEvent("ls"),
      hook_event_name: "PostToolUse",
      tool_response: { stdout: "OUTPUT" },
    });
    expect((await box.json(["simulate", "--settings", file], { stdin })).toModel.join()).toMatch(
      /OUTPUT.*blocking error.*LATE/,
    );
  });

  test.for([
    ["", "no event on stdin"],
    ["{", "not one JSON value"],
    ['{"hook_event_name":"Stopp"}', 'Did you mean "Stop"?'],
  ])("refuses %j with the cause", async ([stdin, cause]) => {
    expect(await sandbox().cli(["simulate"], { stdin })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  });
});

describe("test", () => {
  test("runs the examples of hooks and rules in an untrusted, paused checkout, and trusts nothing", async () => {
    const box = sandbox();
    box.write(
      ".tenterhook/hooks/no-npm.ts",
      refusing("no-npm", "npm", 'examples: [{ shell: "npm ls", expect: "deny" }],'),
    );
    const examples = "[{ shell: yarn add x, expect: deny }, { shell: echo yarn, expect: pass }]";
    box.write(
      ".tenterhook/config.yaml",
      `guard:\n  rules:\n    - { id: no-yarn, match: yarn, verdict: deny, reason: No., examples: ${examples} }\n`,
    );
    await box.cli(["pause"]);
    expect(await box.json(["test"])).toMatchObject({ passed: 3, failed: 0, problems: [] });
    await box.cli(["resume"]);
    expect((await box.hook(shellEvent("npm ls"))).verdict).toBe("pass");
  });

  test("fails for a wrong verdict, a hook that throws, and a file that exports nothing", async () => {
    const box = sandbox();
    const example = (verdict) => `examples: [{ shell: "ls", expect: "${verdict}" }],`;
    box.write(".tenterhook/hooks/a.ts", refusing("a", "npm", example("deny")));
    box.write(
      ".tenterhook/hooks/b.ts",
      hookFile("b", `${example("pass")} on: { PreToolUse() { throw new Error("oops"); } }`),
    );
    box.write(".tenterhook/hooks/c.ts", refusing("c", "npm").replace("export default ", ""));
    box.write(".tenterhook/hooks/d.ts", refusing("d", "npm").replace("export default ", "export const hook = "));
    const { code, stdout } = await box.cli(["test"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /got pass[\s\S]*got failure: oops[\s\S]*c\.ts .*export default[\s\S]*d\.ts .*export default/,
    );
  });
});

test("record takes events only on request and masks secrets; replay shows what a new hook changes", async () => {
  const box = sandbox();
  await box.init();
  const settings = box.read(box.userSettings);
  await box.relay(shellEvent("echo before"));
  const { file } = await box.json(["record"]);
  const call = { ...shellEvent(""), tool_name: "mcp__db__connect", tool_input: { password: "hunter2" } };
  for (const event of [shellEvent("API_TOKEN=hunter2 npm ls"), call, shellEvent("rm -rf ~")]) await box.relay(event);
  await expect.poll(() => box.read(file).trim().split("\n").length, patiently).toBe(3);
  await box.cli(["record", "stop"]);
  await box.relay(shellEvent("echo after"));
  expect(box.read(file)).not.toMatch(/hunter2|before|after/);
  expect(statSync(file).mode & 0o077).toBe(0);
  expect(JSON.parse(box.read(box.userSettings))).toEqual(JSON.parse(settings));

  expect(await box.cli(["replay"])).toMatchObject({ code: 0, stdout: "0 verdicts changed in 3 events.\n" });
  box.write(".tenterhook/hooks/no-npm.ts", refusing("no-npm", "npm"));
  expect((await box.json(["replay"])).changes).toEqual([]);
  const changes = [{ line: 1, summary: "API_TOKEN=*** npm ls", before: "pass", after: "deny", reason: "No npm." }];
  expect((await box.json(["replay", "--draft"])).changes).toMatchObject(changes);

  const priced = box.settings(before({ matcher: "Bash", hooks: [command("true")] }));
  expect(await box.json(["cost", "--settings", priced, "--recording"])).toMatchObject({
    session: { toolCalls: 3 },
    handlers: [{ runs: 2 }],
  });
});

test("cost measures commands, counts each event's slowest, and points out a model on every call", async () => {
  const box = sandbox();
  const hooks = [
    command("sleep 0.05"),
    command("true"),
    command("sleep 0.3", { async: true }),
    { type: "prompt", prompt: "Safe?" },
  ];
  const file = box.settings(before({ hooks }, { matcher: "WebFetch", hooks: [command("touch hooked")] }));
  const { handlers, addedMs, modelCalls, warnings } = await box.json(["cost", "--settings", file]);
  expect(handlers.map(({ runs }) => runs)).toEqual([200, 200, 200, 200, 0]);
  expect(handlers[0].ms).toBeGreaterThanOrEqual(50);
  expect(addedMs).toBeCloseTo(200 * Math.max(handlers[0].ms, handlers[1].ms));
  expect({ modelCalls, warnings }).toEqual({
    modelCalls: 200,
    warnings: [expect.stringContaining("prompt handler on PreToolUse")],
  });
  expect(box.exists("hooked")).toBe(false);
});

test.for(["text", "mermaid", "svg"])("map as %s has all 35 events and the user's hooks, as text", async (format) => {
  const box = sandbox();
  const hooks = [
    command('"$CLAUDE_PROJECT_DIR"/bin/check.sh "]<script>'),
    { type: "http", url: "https://example.com/hooks/hunter2" },
  ];
  box.settings(before({ hooks }));
  box.write(join(box.dirs.config, "hooks/mine.ts"), refusing("mine", "npm"));
  const { stdout } = await box.cli(["map", "--format", format]);
  for (const text of [...eventNames, "check.sh", "example.com", "mine"]) expect(stdout).toContain(text);
  expect(stdout).not.toContain("hunter2");
  if (format !== "text") expect(stdout).not.toContain("<script>");
});
