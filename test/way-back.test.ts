import { rmSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { describe, expect, test, vi } from "vitest";
import { packageDir } from "../src/lib/self.ts";
import { bash, claude, tool } from "./support/claude.ts";
import { drivers, geminiCall, patch } from "./support/hosts.ts";
import { fetchingPages, filesHolding, hooksStarted, leaky } from "./support/leaks.ts";
import { inTurn } from "./support/model.ts";
import { githubToken } from "./support/secrets.ts";
import { noTmux, terminal } from "./support/terminal.ts";

const mcp = {
  mcpServers: { lab: { command: process.execPath, args: [join(packageDir, "test/fixtures/mcp-server.mjs")] } },
};

/** One session that makes these calls, and then has a subagent print the log. */
function session(box, turns, options) {
  const subagent = inTurn([[bash("cat app.log")]]);
  const main = inTurn([
    ...turns,
    [tool("Agent", { description: "Look", prompt: "SUBTASK", run_in_background: false })],
  ]);
  return claude(box, {
    reply(body) {
      const said = JSON.stringify(body.messages);
      if (said.includes("Monitor started") && !said.includes("<event>") && body.messages.length < 80)
        return [bash("sleep 0.3")];
      return (JSON.stringify(body.messages[0]).includes("SUBTASK") ? subagent : main)(body);
    },
    allow: "Bash,Read,Edit,Grep,Agent,Skill,Monitor,mcp__lab__read",
    args: ["--mcp-config", JSON.stringify(mcp), "--include-hook-events"],
    ...options,
  });
}

const lastNamed = (body, pattern) => JSON.stringify(body.messages).match(pattern)?.at(-1) ?? "README.md";

const jobFile = /\/[^ <>]+\/tasks\/\w+\.output/g;

/** Calls that succeed. Each one's result shows the secret, but for those that only name a file. */
const successes = (log) => [
  [bash("cat app.log")],
  [tool("Read", { file_path: log })],
  [tool("Grep", { pattern: "charging", output_mode: "content" })],
  [tool("mcp__lab__read", { path: log })],
  [tool("Edit", { file_path: log, old_string: "started", new_string: "begun" })],
  [bash("node show.js; seq 20000; node show.js")],
  (body) => [bash(`tail -1 ${lastNamed(body, /\/[^ ]+\/tool-results\/\w+\.txt/g)}`)],
  [tool("Bash", { command: "node show.js", run_in_background: true })],
  (body) => [bash(`for i in $(seq 300); do [ -s ${lastNamed(body, jobFile)} ] && break; sleep 0.1; done`)],
  (body) => [tool("Read", { file_path: lastNamed(body, jobFile) })],
];

/** A host's own files are masked once more just after it has ended. */
const patiently = { timeout: 30_000, interval: 500 };

const masked = /charging with \S*PAYMENTS_KEY/;
const maskedResults = ({ toolResults }) => toolResults.filter(({ content }) => masked.test(JSON.stringify(content)));

describe("Claude Code", () => {
  test("with the mod, no way back shows a secret, and a call starts no hook", async () => {
    const { box, env, secret } = await leaky();
    box.write(
      ".claude/skills/logs/SKILL.md",
      "---\nname: logs\ndescription: Logs\n---\nSkill: !`grep charging app.log`\n",
    );
    const turns = [
      ...successes(join(box.project, "app.log")),
      [bash("cat app.log; exit 3")],
      [tool("mcp__lab__read", { path: "app.log", fail: true })],
      [bash("for i in $(seq 300); do grep -rqs 'failed after' ~/.cache/claude-cli-nodejs && break; sleep 0.1; done")],
      [tool("Skill", { skill: "logs" })],
      [
        tool("Monitor", {
          command: "grep charging app.log",
          description: "Watch",
          timeout_ms: 9000,
          persistent: false,
        }),
      ],
    ];
    const run = await session(box, turns, { env, prompt: "Look at @app.log" });
    expect([run.sent, run.stdout].map((text) => text.includes(secret))).toEqual([false, false]);
    await expect.poll(() => filesHolding(box, secret), patiently).toEqual([]);
    expect(maskedResults(run)).toHaveLength(10);
    expect(JSON.stringify(run.requests[0].body)).toMatch(masked);
    for (const way of ["Skill: ", "<event>"]) expect(run.sent).toMatch(new RegExp(way + masked.source));
    expect(hooksStarted(run).filter((event) => event.includes("ToolUse"))).toEqual([]);
  });

  test("with the mod, a fetched page is masked before any model reads it", async () => {
    const { box, env, secret } = await leaky();
    const { sent, requests } = await fetchingPages(box, { env });
    expect([sent.includes(secret), masked.test(sent)]).toEqual([false, true]);
    expect(requests.map(({ headers }) => [headers["x-team"], headers["x-secret-check"]])).toEqual(
      [undefined, "1", "1", undefined].map((mark) => ["payments", mark]),
    );
  });

  test("without the mod, no command and no call that succeeds shows a secret, and doctor says what is left", async () => {
    const { box, env, secret } = await leaky();
    rmSync(join(box.home, ".claude/skills"), { recursive: true });
    const failing = [[bash("set -eu; PATH=$PATH:/none; node show.js 3")]];
    const run = await session(box, [...failing, ...successes(join(box.project, "app.log"))], { env });
    expect(run.toolResults[0]).toMatchObject({
      is_error: true,
      content: "Exit code 3\nstarted\ncharging with [masked:PAYMENTS_KEY]",
    });
    expect(run.sent).not.toContain(secret);
    expect(await filesHolding(box, secret)).toEqual([]);
    expect(maskedResults(run)).toHaveLength(9);
    expect((await box.cli(["doctor"])).stdout).toContain("a failing call's output");
  });

  test("without the mod, a mention is refused, and the stop reports what a skill showed", async () => {
    const { box, env, secret } = await leaky();
    rmSync(join(box.home, ".claude/skills"), { recursive: true });
    const refused = await claude(box, { env, prompt: "Look at @app.log." });
    expect([refused.sent.includes(secret), refused.stdout.includes("app.log:2 holds a secret")]).toEqual([false, true]);
    box.write(".claude/skills/logs/SKILL.md", "---\nname: logs\ndescription: Logs\n---\n!`node show.js`\n");
    await claude(box, { env, turns: [[tool("Skill", { skill: "logs" })]], allow: "Bash,Skill" });
    expect((await box.cli(["log"])).stdout).toContain("secrets.seen");
  });

  test("with the mod, what the host adds by itself is masked: instructions, a changed file, other hooks' words", async () => {
    const { box, env, secret } = await leaky();
    box.write("CLAUDE.md", "@app.log\n");
    const failOnce = "test -e ../stopped && exit 0; touch ../stopped; cat app.log >&2; exit 2";
    const running = (command) => [{ hooks: [{ type: "command", command }] }];
    box.settings({ hooks: { Stop: running(failOnce), PostToolUse: running("cat app.log") } });
    const run = await claude(box, { env, turns: [[bash("cat app.log")], [bash("sleep 0.1; echo more >> app.log")]] });
    expect([run.sent.includes(secret), run.stdout.includes("Rotate")]).toEqual([false, false]);
    for (const way of ["Contents of \\S+app.log", "changed on disk", "Stop hook feedback"])
      expect(run.sent).toMatch(new RegExp(`${way}[^"]*${masked.source}`));
    await expect.poll(() => filesHolding(box, secret), patiently).toEqual([]);
  });

  test("without the mod, a command may not change a file whose lines the host would then show", async () => {
    const { box, env, secret } = await leaky();
    rmSync(join(box.home, ".claude/skills"), { recursive: true });
    const log = join(box.project, "app.log");
    const turns = [
      [tool("Read", { file_path: log })],
      [bash("sed -i s/started/begun/ app.log")],
      [bash("cat app.log")],
      [bash("sed -i s/begun/opened/ app.log")],
      [tool("Edit", { file_path: log, old_string: "begun", new_string: "opened" })],
    ];
    const run = await claude(box, { env, turns });
    expect(run.toolResults.map(({ is_error }) => Boolean(is_error))).toEqual([false, false, false, true, false]);
    expect(run.toolResults[3].content).toContain("secrets.open-file");
    expect([run.sent.includes(secret), run.stdout.includes("Rotate")]).toEqual([false, false]);
    expect(box.read("app.log")).toBe(`opened\ncharging with ${secret}\n`);

    box.write("add.js", 'setTimeout(() => require("fs").appendFileSync(["app", "log"].join("."), "more\\n"), 100)');
    const unseen = await claude(box, { env, turns: [[bash("cat app.log")], [bash("node add.js")]] });
    expect([unseen.sent.includes(secret), unseen.stdout.includes("Rotate PAYMENTS_KEY")]).toEqual([true, true]);
  });

  test.skipIf(noTmux)("without the mod, a running job's file is masked, and a `!` command is reported", async () => {
    const { box, env, secret } = await leaky();
    rmSync(join(box.home, ".claude/skills"), { recursive: true });
    const job = tool("Bash", { command: "node show.js; touch began; sleep 300", run_in_background: true });
    // The host writes its transcript a little late, and a real model is slower than that.
    const onceWritten = () =>
      vi.waitUntil(async () => (await filesHolding(box, secret)).length, patiently).then(() => "Seen.");
    const turns = [[job], [bash("until [ -e began ]; do sleep 0.1; done")], "It runs.", onceWritten];
    const session = await terminal(box, { env, turns });
    await session.say("go");
    await session.sees("It runs.");
    await expect.poll(() => filesHolding(box, secret), patiently).toEqual([]);
    await expect.poll(async () => (await box.json(["ps"]))[0]?.state, patiently).toBe("idle");
    await session.press("!");
    await session.say("grep charging app.log");
    await session.sees("Rotate PAYMENTS_KEY");
  });
});

/** Gives a host the MCP server, and makes a call of its `read`. */
const mcpReads = {
  codex(box, input) {
    const { command, args } = mcp.mcpServers.lab;
    const server = `command = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\nstartup_timeout_sec = 90`;
    box.write(
      ".codex/config.toml",
      `[mcp_servers.lab]\n${server}\nrequired = true\ndefault_tools_approval_mode = "approve"\n`,
    );
    return { type: "function_call", namespace: "mcp__lab", name: "read", arguments: JSON.stringify(input) };
  },
  copilot(box, input) {
    const lab = { type: "local", tools: ["*"], ...mcp.mcpServers.lab };
    box.write(join(box.home, ".copilot/mcp-config.json"), JSON.stringify({ mcpServers: { lab } }));
    return tool("lab-read", input);
  },
  gemini(box, args) {
    const file = join(box.home, ".gemini/settings.json");
    box.write(file, JSON.stringify({ ...JSON.parse(box.read(file)), ...mcp }));
    return { functionCall: { name: "mcp_lab_read", args } };
  },
};

test.each(Object.keys(mcpReads))(
  "%s shows and keeps no secret: of a failure, a file, a long output or an MCP tool",
  async (name) => {
    const { box, env, secret } = await leaky("--host", name);
    const { shell, read, run } = drivers[name];
    const turns = [
      [shell("cat app.log; exit 3")],
      [read(join(box.project, "app.log"))],
      [shell("cat app.log; seq 30000; cat app.log")],
      [mcpReads[name](box, { path: join(box.project, "app.log") })],
    ];
    const { sent, requests } = await run(box, { turns, env });
    expect(sent).not.toContain(secret);
    expect(JSON.stringify(requests.at(-1).body).split(masked).length).toBeGreaterThan(4);
    await expect.poll(() => filesHolding(box, secret), patiently).toEqual([]);
  },
);

test("Codex shows the model a running command's output and an MCP tool's error with no hook, so the stop names the secrets to rotate", async () => {
  const { box, env } = await leaky("--host", "codex");
  box.write("serve.sh", "cat app.log; exec sleep 60\n", 0o755);
  const start = {
    type: "function_call",
    name: "exec_command",
    arguments: JSON.stringify({ cmd: "./serve.sh", yield_time_ms: 5000 }),
  };
  const failure = mcpReads.codex(box, { path: box.write("error.log", githubToken()), fail: true });
  await drivers.codex.run(box, { turns: [[start], [failure]], env });
  expect((await box.cli(["log", "--json"])).stdout).toMatch(/Rotate PAYMENTS_KEY, github-token/);
});

/** For each host, a subagent that prints the log, and other calls that leave it in the host's files. */
const asides = {
  codex: [
    [patch("*** Update File: app.log\n@@\n-started\n+begun")],
    [{ type: "function_call", namespace: "multi_agent_v1", name: "spawn_agent", arguments: '{"message":"Look"}' }],
    // The two agents take turns, and the main one waits until the other has printed.
    ...Array(4).fill(({ input }) => [
      drivers.codex.shell(
        JSON.stringify(input).includes("spawn_agent")
          ? "for i in $(seq 90); do [ -e ../printed ] && break; sleep 0.1; done; sleep 1"
          : "cat app.log; touch ../printed",
      ),
    ]),
  ],
  gemini: [
    [geminiCall("run_shell_command", { command: "sleep 1; cat app.log; touch ../printed", is_background: true })],
    [drivers.gemini.shell("for i in $(seq 300); do [ -e ../printed ] && break; sleep 0.1; done")],
    [geminiCall("invoke_agent", { agent_name: "generalist", prompt: "Look" })],
    [drivers.gemini.shell("cat app.log")],
    [geminiCall("complete_task", { result: { response: "Seen" } })],
  ],
  copilot: [
    [tool("task", { description: "Look", prompt: "Look", agent_type: "general-purpose", name: "look", mode: "sync" })],
    [drivers.copilot.shell("cat app.log")],
    "Seen",
  ],
};

test.each(Object.keys(asides))("%s shows and keeps no secret of a subagent, a job or an edit", async (name) => {
  const { box, env, secret } = await leaky("--host", name);
  const { sent } = await drivers[name].run(box, { turns: asides[name], env });
  expect([sent.includes(secret), masked.test(sent)]).toEqual([false, true]);
  // A page of Codex's database that was split keeps its old bytes in its unused part, so the rows are what counts.
  const isClean = (file) => {
    if (!file.endsWith(".sqlite")) return false;
    const database = new Database(file);
    const rows = JSON.stringify(database.prepare("select item_json from thread_items").all());
    database.close();
    return masked.test(rows) && !rows.includes(secret);
  };
  await expect
    .poll(async () => (await filesHolding(box, secret)).filter((file) => !isClean(file)), patiently)
    .toEqual([]);
});

test("what a killed Codex recorded is masked when the project's next session starts", async () => {
  const { box, env, secret } = await leaky("--host", "codex");
  const { shell, run } = drivers.codex;
  // Codex's snapshot of its shell holds the environment, and no output.
  const records = async () => (await filesHolding(box, secret)).filter((file) => !file.includes("shell_snapshots"));
  async function kill() {
    await expect.poll(async () => (await records()).join(), patiently).toContain("rollout");
    const { stdout } = await box.exec(`cat ${box.dirs.state}/open-sessions/*`);
    process.kill(JSON.parse(stdout).pid, "SIGKILL");
    return "done";
  }
  await run(box, { env, turns: [[shell("cat app.log")], kill] });
  expect(await records()).not.toEqual([]);
  await run(box, { env });
  await expect.poll(records, patiently).toEqual([]);
});
