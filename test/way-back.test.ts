import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:https";
import { basename, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { packageDir } from "../src/lib/self.ts";
import { bash, claude, tool } from "./support/claude.ts";
import { drivers } from "./support/hosts.ts";
import { filesHolding, hooksStarted, leaky } from "./support/leaks.ts";
import { inTurn } from "./support/model.ts";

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
    // The host logs an MCP server's error before any hook sees it.
    expect((await filesHolding(box, secret)).filter((file) => !file.includes("/mcp-logs-"))).toEqual([]);
    expect(maskedResults(run)).toHaveLength(10);
    expect(JSON.stringify(run.requests[0].body)).toMatch(masked);
    for (const way of ["Skill: ", "<event>"]) expect(run.sent).toMatch(new RegExp(way + masked.source));
    expect(hooksStarted(run).filter((event) => event.includes("ToolUse"))).toEqual([]);
  });

  test("with the mod, a fetched page is masked before any model reads it", async () => {
    const { box, env, secret } = await leaky();
    await box.exec(
      "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=site -addext subjectAltName=IP:127.0.0.1",
    );
    const site = createServer({ key: box.read("key.pem"), cert: box.read("cert.pem") }, (_, response) =>
      response.setHeader("content-type", "text/plain").end(box.read("app.log")),
    ).listen(0, "127.0.0.1");
    onTestFinished(() => site.close().closeAllConnections());
    await once(site, "listening");
    const { sent } = await claude(box, {
      turns: [[tool("WebFetch", { url: `https://127.0.0.1:${site.address().port}/`, prompt: "Quote it" })]],
      allow: "WebFetch",
      args: ["--settings", '{"skipWebFetchPreflight":true}'],
      env: { ...env, NODE_EXTRA_CA_CERTS: join(box.project, "cert.pem") },
    });
    expect([sent.includes(secret), masked.test(sent)]).toEqual([false, true]);
  });

  test("without the mod, no call that succeeds shows a secret, and doctor says what is left", async () => {
    const { box, env, secret } = await leaky();
    rmSync(join(box.home, ".claude/skills"), { recursive: true });
    const run = await session(box, successes(join(box.project, "app.log")), { env });
    expect(run.sent).not.toContain(secret);
    expect(await filesHolding(box, secret)).toEqual([]);
    expect(maskedResults(run)).toHaveLength(8);
    expect((await box.cli(["doctor"])).stdout).toContain("a failing call's output");
  });
});

test.each([
  // These two write each output into their session's files before any hook is asked.
  ["codex", /^(rollout-.*\.jsonl|thread_history.*)$/],
  ["copilot", /^events\.jsonl$/],
  ["gemini", /^$/],
])("%s shows the model no secret: in a failure, a file or a long output", async (name, ownRecord) => {
  const { box, env, secret } = await leaky("--host", name);
  const { shell, read, run } = drivers[name];
  const turns = [
    [shell("cat app.log; exit 3")],
    [read(join(box.project, "app.log"))],
    [shell("cat app.log; seq 30000; cat app.log")],
  ];
  const { sent, requests } = await run(box, { turns, env });
  expect(sent).not.toContain(secret);
  expect(JSON.stringify(requests.at(-1).body).split(masked).length).toBeGreaterThan(3);
  expect((await filesHolding(box, secret)).filter((file) => !ownRecord.test(basename(file)))).toEqual([]);
});

test("Codex shows the model a running command's output with no hook, so the stop names the secret to rotate", async () => {
  const { box, env } = await leaky("--host", "codex");
  box.write("serve.sh", "cat app.log; exec sleep 60\n", 0o755);
  const start = {
    type: "function_call",
    name: "exec_command",
    arguments: JSON.stringify({ cmd: "./serve.sh", yield_time_ms: 5000 }),
  };
  await drivers.codex.run(box, { turns: [[start]], env });
  expect((await box.cli(["log"])).stdout).toContain("secrets.seen");
});
