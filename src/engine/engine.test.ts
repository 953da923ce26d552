import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { sandbox } from "../../test/support/box.ts";
import { hostEnv } from "../../test/support/claude.ts";
import { command } from "../../test/support/hooks.ts";
import { inTurn, scriptedModel, tool } from "../../test/support/model.ts";
import { eventNames, events } from "../contract/table.ts";
import { packageDir } from "../lib/self.ts";
import { bash, toolCall } from "../sdk/builders.ts";
import { checkSettings, createEngine } from "./index.ts";
import { wildcardMatches } from "./rules.ts";

function engineFor(hooks, options = {}, box = sandbox()) {
  const groups = Object.entries(hooks).map(([event, handlers]) => [event, [{ hooks: [handlers].flat() }]]);
  const engine = createEngine({
    projectDir: box.project,
    managedDir: join(box.root, "managed"),
    hooks: Object.fromEntries(groups),
    ...options,
    env: { ...box.env, ...options.env },
  });
  onTestFinished(engine.close);
  return { box, engine, fire: (event) => engine.fire({ ...event, cwd: box.project }) };
}

const returning = (run, fields = {}) => ({ type: "function", run, ...fields });
const saying = (line) => ({ hooks: { UserPromptSubmit: [{ hooks: [command(`echo ${line}`)] }] } });
const prompt = { hook_event_name: "UserPromptSubmit" };

describe("settings", () => {
  async function heardWith(files) {
    const box = sandbox();
    const places = {
      user: box.userSettings,
      project: ".claude/settings.json",
      local: ".claude/settings.local.json",
      managed: join(box.root, "managed/managed-settings.json"),
    };
    for (const [scope, value] of Object.entries(files))
      box.write(places[scope], JSON.stringify({ ...saying(scope), ...value }));
    const { toModel } = await engineFor({}, {}, box).fire(prompt);
    return toModel.map((text) => text.split(" ").at(-1)).sort();
  }

  test("hooks of every scope add up, and the same one runs once", async () => {
    expect(await heardWith({ user: {}, project: {}, local: saying("user"), managed: {} })).toEqual([
      "managed",
      "project",
      "user",
    ]);
  });

  test("only managed settings can switch off managed hooks", async () => {
    expect(await heardWith({ user: {}, project: { disableAllHooks: true }, managed: {} })).toEqual(["managed"]);
    expect(await heardWith({ user: { disableAllHooks: true }, local: { disableAllHooks: false } })).toEqual([
      "local",
      "user",
    ]);
    expect(await heardWith({ user: {}, managed: { disableAllHooks: true } })).toEqual([]);
    expect(await heardWith({ user: {}, managed: { allowManagedHooksOnly: true } })).toEqual(["managed"]);
  });

  test("a fault is named by its path, with what the host drops for it", () => {
    const bad = [{ hooks: [command("true"), command("true", { timeout: "5" })] }];
    expect(checkSettings({ hooks: { Stop: bad } })).toMatchObject({
      void: false,
      hooks: [{ path: ["hooks", "Stop", 0, "hooks", 0] }],
      problems: [{ path: ["hooks", "Stop", 0, "hooks", 1, "timeout"], voidsFile: false }],
    });
    expect(checkSettings({ hooks: { PreToolUse: bad } }).void).toBe(true);
  });

  test("any JSON is checked without a throw", () => {
    const placed = fc
      .tuple(fc.constantFrom(...eventNames), fc.jsonValue())
      .chain(([event, value]) =>
        fc.constantFrom(
          value,
          { hooks: value },
          { hooks: { [event]: value } },
          { hooks: { [event]: [value, { hooks: [value] }] } },
        ),
      );
    fc.assert(
      fc.property(placed, (value) => checkSettings(value).hooks.length === 0),
      { seed: 1, numRuns: 500 },
    );
  });
});

test("a wildcard means what the regular expression would", () => {
  const over = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  const agrees = (pattern, text) =>
    wildcardMatches(pattern, text) === new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(text);
  fc.assert(fc.property(over("a", "b", "*"), over("a", "b"), agrees), { seed: 1, numRuns: 2000 });
});

test.for(eventNames)("on %s, exit 2 stops what the contract says it stops", async (name) => {
  const { can, replacesHost } = events[name];
  const { blocked, trace } = await engineFor({ [name]: command("echo No. >&2; exit 2") }).fire({
    hook_event_name: name,
  });
  expect(trace).toMatchObject([{ status: "ran", code: 2 }]);
  expect(blocked).toBe(Boolean((can.deny ?? can.block)?.prevents || replacesHost));
});

describe("a session", () => {
  test("honours eight refusals to stop in a row, and counts anew after a tool call", async () => {
    const active = [];
    const refuse = returning((event) => {
      active.push(event.stop_hook_active);
      return { decision: "block", reason: "Go on." };
    });
    const { fire } = engineFor({ Stop: refuse });
    const stop = async () => (await fire({ hook_event_name: "Stop" })).blocked;
    for (let count = 0; count < 5; count++) await stop();
    await fire(bash("ls"));
    let honoured = 0;
    while (await stop()) honoured++;
    expect(honoured).toBe(8);
    expect(active).toEqual([false, ...Array(13).fill(true)]);
  });

  test("runs a `once` hook once, and ends a function at its timeout", async () => {
    const hang = returning(() => new Promise(() => {}), { timeout: 0.05, onFailure: "block", once: true });
    const { fire } = engineFor({ PreToolUse: hang });
    expect((await fire(bash("ls"))).toModel[0]).toContain("timed out");
    expect((await fire(bash("ls"))).blocked).toBe(false);
  });

  test("is woken by an asyncRewake hook when a person is there", async () => {
    const late = command("until [ -e go ]; do sleep 0.05; done; echo Red. >&2; exit 2", { asyncRewake: true });
    const { box, engine, fire } = engineFor({ Stop: late }, { attended: true });
    expect((await fire({ hook_event_name: "Stop" })).blocked).toBe(false);
    box.write("go", "");
    await engine.settled();
    expect(engine.takeLate()).toEqual([{ text: expect.stringContaining("Red."), wakes: true }]);
  });

  test("puts an ask to the person, and says where the clock decided", async () => {
    const answer = (fields) => returning(() => ({ hookSpecificOutput: { hookEventName: "PreToolUse", ...fields } }));
    const hooks = [
      answer({ permissionDecision: "ask", updatedInput: { command: "a" } }),
      answer({ updatedInput: { command: "b" } }),
    ];
    const { fire } = engineFor({ PreToolUse: hooks }, { askPerson: async (call) => call.tool_input.command === "b" });
    expect(await fire(bash("ls"))).toMatchObject({ blocked: false, races: [expect.stringContaining("finishes last")] });
  });

  test("gives hooks the host's environment, and keeps long context in a file", async () => {
    const line = `echo "export A=$CLAUDE_CODE_SESSION_ID" > "$CLAUDE_ENV_FILE"; echo "$CLAUDE_PROJECT_DIR"; seq 5000`;
    const { box, fire } = engineFor({ SessionStart: command(line) }, { sessionId: "s1" });
    const { envScript, toModel } = await fire({ hook_event_name: "SessionStart" });
    expect(envScript).toBe("export A=s1\n");
    expect(toModel[0]).toContain(box.project);
    expect(toModel[0]).not.toContain("\n5000");
    expect(box.read(toModel[0].match(/saved to: (.*)/)[1])).toContain("\n5000");
  });

  test("shows a Monitor's command to a Bash hook, and takes a worktree's folder from stdout", async () => {
    const hooks = {
      PreToolUse: [{ matcher: "Bash", hooks: [command(`grep -q '"tool_name":"Bash"' && exit 2`)] }],
      WorktreeCreate: [{ hooks: [command("mkdir tree; echo made; echo tree")] }],
    };
    const { box, fire } = engineFor({}, { hooks });
    expect((await fire(toolCall("Monitor", { command: "tail -f log" }))).blocked).toBe(true);
    expect(await fire({ hook_event_name: "WorktreeCreate" })).toMatchObject({
      blocked: false,
      worktreePath: join(box.project, "tree"),
    });
  });
});

describe("handler kinds", () => {
  test("http posts the event, with only the variables that it lists", async () => {
    const server = createServer(async (request, response) => {
      const reason = `${(await json(request)).tool_input.command} ${request.headers.authorization}`;
      response.end(JSON.stringify({ decision: "block", reason }));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    const url = `http://127.0.0.1:${server.address().port}`;
    const handler = { type: "http", url, headers: { Authorization: "$LISTED-$OTHER-" }, allowedEnvVars: ["LISTED"] };
    const { fire } = engineFor({ PreToolUse: handler }, { env: { LISTED: "a", OTHER: "b" } });
    expect((await fire(bash("ls"))).toModel).toEqual(["PreToolUse:Bash hook error: ls a--"]);
  });

  test("mcp_tool calls the project's server with its filled input", async () => {
    const box = sandbox();
    const lab = { command: process.execPath, args: [join(packageDir, "test/fixtures/mcp-server.mjs")] };
    box.write(".mcp.json", JSON.stringify({ mcpServers: { lab } }));
    const say = (text, fields) => ({ type: "mcp_tool", server: "lab", tool: "say", input: { text }, ...fields });
    const hooks = {
      PreToolUse: say(`{"decision":"block","reason":"No \${tool_input.command}\${missing.path}."}`),
      UserPromptSubmit: say("plain", { onFailure: "block" }),
      PostToolUse: say("", { server: "absent" }),
    };
    const { fire } = engineFor(hooks, {}, box);
    expect((await fire(bash("ls"))).toModel).toEqual(["PreToolUse:Bash hook error: No ls."]);
    expect((await fire(prompt)).blocked).toBe(true);
    expect((await fire({ hook_event_name: "PostToolUse" })).trace[0].failure).toContain("not connected");
  });

  test("prompt judges the conversation, and fails open without a key", async () => {
    const model = await scriptedModel(() => '```json\n{"ok": false, "reason": "No tests ran."}\n```');
    onTestFinished(model.close);
    const hooks = { Stop: { type: "prompt", prompt: "Did tests run?" } };
    const conversation = [{ role: "user", content: "Fix it" }];
    const { engine } = engineFor(hooks, { model: { baseURL: model.url, apiKey: "none", name: "judge" } });
    expect((await engine.fire({ hook_event_name: "Stop" }, { conversation })).toModel[0]).toContain("No tests ran.");
    expect(model.requests[0].body).toMatchObject({ model: "judge", messages: [conversation[0], { role: "user" }] });
    const keyless = await engineFor(hooks, { model: { baseURL: model.url } }).fire({ hook_event_name: "Stop" });
    expect(keyless).toMatchObject({
      blocked: false,
      trace: [{ failure: expect.stringContaining("ANTHROPIC_API_KEY") }],
    });
  });

  test("agent can read the project, and cannot change it", async () => {
    const looks = [
      tool("Read", { file_path: "README.md" }),
      tool("Grep", { pattern: "^# a" }),
      tool("Glob", { pattern: "**/*.md" }),
      tool("Bash", { command: "touch changed" }),
    ];
    const model = await scriptedModel(inTurn([looks, [tool("StructuredOutput", { ok: false, reason: "Thin." })]]));
    onTestFinished(model.close);
    const { box, fire } = engineFor(
      { PreToolUse: { type: "agent", prompt: "Check the readme" } },
      { env: hostEnv(model) },
    );
    expect(await fire(bash("ls"))).toMatchObject({ blocked: true, endsTurn: false });
    const results = model.requests[1].body.messages.at(-1).content.map(({ content }) => content.trim());
    expect(results).toEqual(["# app", "README.md:1:# app", "README.md", expect.stringContaining("only read")]);
    expect(box.exists("changed")).toBe(false);
  });
});

test("an ask rule puts its own question in the place of a hook's, so PermissionRequest may answer it", async () => {
  const giving = (output) => returning(() => ({ hookSpecificOutput: output }));
  const hooks = {
    PreToolUse: giving({ hookEventName: "PreToolUse", permissionDecision: "ask", permissionDecisionReason: "Sure?" }),
    PermissionRequest: giving({ hookEventName: "PermissionRequest", decision: { behavior: "allow" } }),
  };
  const outcomeWith = async (ask) => {
    const box = sandbox();
    box.settings({ permissions: { ask } });
    const { blocked, toModel } = await engineFor(hooks, {}, box).fire(bash("touch a"));
    return [blocked, toModel];
  };
  expect(await outcomeWith([])).toEqual([true, ["Sure?"]]);
  expect(await outcomeWith(["Bash(touch *)"])).toEqual([false, []]);
});

describe("as in the host", () => {
  const printing = (output, code = 0, fields = {}) =>
    command(`echo '${JSON.stringify(output)}'; echo STDERR >&2; exit ${code}`, fields);
  const context = (hookEventName, additionalContext) => ({ hookSpecificOutput: { hookEventName, additionalContext } });
  const ending = (stopReason) => ({ continue: false, stopReason });
  const strict = { onFailure: "block" };
  const quotedCommand = /\[echo .*?exit \d\]/g;
  const heard = ({ toModel, toModelLater }) =>
    [...toModel, ...toModelLater]
      .join("\n")
      .replace(quotedCommand, "")
      .match(/\b[A-Z]{3,}\b(?<!JSON)/g);

  test("an answer for another event is quoted without unknown fields, and only if the exit code does not fail", async () => {
    const decision = { behavior: "allow", message: "NESTED", updatedInput: { command: "INPUT" } };
    const hookSpecificOutput = { hookEventName: "PermissionRequest", additionalContext: "FOREIGN", decision };
    const output = { reason: "REASON", other: "UNKNOWN", hookSpecificOutput };
    const after = (code) => engineFor({ PreToolUse: printing(output, code, strict) }).fire(bash("ls"));
    expect(heard(await after(0))).toEqual(["REASON", "INPUT"]);
    expect(heard(await after(1))).toEqual(["STDERR"]);
  });

  test.for(["PreToolUse", "Notification"])("a failing hook that names %s still ends the turn", async (named) => {
    const hook = printing({ ...ending("STOP"), ...context(named, "CONTEXT") }, 1, strict);
    const result = await engineFor({ PreToolUse: hook }).fire(bash("ls"));
    expect(result).toMatchObject({ blocked: true, endsTurn: true });
    expect(heard(result).sort()).toEqual(["STDERR", "STOP"]);
  });

  test("an asyncRewake hook in the background is heard only with exit 2", async () => {
    const hook = printing(context("PreToolUse", "CONTEXT"), 0, { async: true, asyncRewake: true });
    const { engine, fire } = engineFor({ PreToolUse: hook });
    await fire(bash("ls"));
    await engine.settled();
    expect(engine.takeLate()).toEqual([]);
  });

  test.for([
    ["PreToolUse", ["ONE", "TWO", "THREE", "LAST"]],
    ["PostToolUse", ["ONE", "FIRST"]],
    ["PostToolBatch", ["ONE", "TWO", "THREE", "FIRST"]],
  ])("when two %s hooks end the turn, the model later reads %j", async ([name, expected]) => {
    const outputs = [
      context(name, "ONE"),
      { ...context(name, "TWO"), ...ending("FIRST") },
      { ...context(name, "THREE"), ...ending("LAST") },
    ];
    const { fire } = engineFor({ [name]: outputs.map((output) => returning(() => output)) });
    expect(heard(await fire({ hook_event_name: name })).sort()).toEqual(expected.sort());
  });

  test.for([
    ["touch a", true],
    ["A=1 touch a", true],
    ["ls | xargs touch", true],
    ["env touch a $(true)", true],
    ["env touch a", false],
    ["time touch a", false],
    ["ls | xargs -n 1 touch", false],
  ])("a hook on Bash(touch *) can refuse `%s`; it can approve and rewrite it: %s", async ([line, counts]) => {
    const after = (fields) => {
      const output = { hookSpecificOutput: { hookEventName: "PreToolUse", ...fields } };
      const hook = returning(() => output, { if: "Bash(touch *)" });
      return engineFor({ PreToolUse: hook }, { preApproved: false }).fire(bash(line));
    };
    expect((await after({ permissionDecision: "deny" })).verdict).toBe("deny");
    const { blocked, updatedInput, trace } = await after({
      permissionDecision: "allow",
      updatedInput: { command: "ls" },
    });
    expect([blocked, updatedInput, trace[0].ignored]).toEqual(
      counts ? [false, { command: "ls" }, []] : [true, undefined, ["allow", "rewrite"]],
    );
  });

  test.for([
    ["time touch a", false],
    ["timeout 5 nice touch a", false],
    ["env touch a", true],
  ])("with an allow rule for touch, `%s` needs approval: %s", async ([line, blocked]) => {
    const box = sandbox();
    box.write(box.userSettings, JSON.stringify({ permissions: { allow: ["Bash(touch *)"] } }));
    expect(await engineFor({}, { preApproved: false }, box).fire(bash(line))).toMatchObject({ blocked });
  });

  function deciding(decision, permissions = {}) {
    const box = sandbox();
    box.settings({ permissions });
    const hooks = {
      PreToolUse: returning(() => context("PreToolUse", "CONTEXT")),
      PermissionRequest: returning(() => ({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision } })),
    };
    return engineFor(hooks, { preApproved: false }, box).fire(bash("touch a"));
  }

  test.for([
    [undefined, false],
    [{ command: "touch a" }, true],
    [{ command: "mkdir a" }, false],
  ])("an approval with the input %j meets an ask rule again: %s", async ([updatedInput, blocked]) => {
    expect(await deciding({ behavior: "allow", updatedInput }, { ask: ["Bash(touch *)"] })).toMatchObject({ blocked });
  });

  test("a refusal that interrupts leaves the model nothing that hooks said", async () => {
    expect(heard(await deciding({ behavior: "deny", message: "NEVER" }))).toEqual(["CONTEXT", "NEVER"]);
    expect(heard(await deciding({ behavior: "deny", message: "NEVER", interrupt: true }))).toBeNull();
  });
});
