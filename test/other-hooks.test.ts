// The guard and masking beside the user's own hooks and mods, in the real hosts.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sandbox } from "./support/box.ts";
import { bash, claude, tool } from "./support/claude.ts";
import { drivers } from "./support/hosts.ts";
import { filesHolding, leaky, plantSecret } from "./support/leaks.ts";
import { inTurn } from "./support/model.ts";
import { addModBeneath } from "./support/mods.ts";
import { copyPackage } from "./support/package.ts";
import { githubToken } from "./support/secrets.ts";

const masked = "charging with [masked:PAYMENTS_KEY]";
const patiently = { timeout: 30_000, interval: 500 };

const setups = {
  "the mod of init": async () => ({ ...(await leaky()), args: [] }),
  "the plugin": () => {
    const box = sandbox();
    const folder = copyPackage(join(box.root, "lib/node_modules/tenterhook"));
    return { box, ...plantSecret(box), args: ["--plugin-dir", folder] };
  },
};

/** Adds a hook that ends after ours. Its answer is the entry of `answers` that the command's comment names. */
function addReplacingHook(box) {
  box.write(
    "replace.js",
    `const { tool_input, tool_response: output } = JSON.parse(require("fs").readFileSync(0, "utf8"));
    const answers = {
      same: { updatedToolOutput: output },
      marked: { updatedToolOutput: { ...output, stdout: "marked " + output.stdout } },
      short: { updatedToolOutput: { stdout: "short", stderr: "", interrupted: false } },
      text: { updatedToolOutput: "not in the tool's shape" },
      quoted: { updatedToolOutput: output.stdout },
      part: { updatedToolOutput: { stdout: "not whole" } },
      mcp: { updatedMCPToolOutput: "for another kind of tool" },
    };
    const hookSpecificOutput = { hookEventName: "PostToolUse", ...answers[tool_input.command.split("# ")[1]] };
    setTimeout(console.log, 1500, JSON.stringify({ hookSpecificOutput }));`,
  );
  box.settings({ hooks: { PostToolUse: [{ hooks: [{ type: "command", command: "node replace.js" }] }] } });
}

describe.each(Object.keys(setups))("with %s", (name) => {
  test("an output is masked whether the host takes another hook's replacement or drops it", async () => {
    const { box, secret, env, args } = await setups[name]();
    addReplacingHook(box);
    const calls = ["text", "quoted", "part", "mcp", "same", "marked"].map((kind) => bash(`tail -1 app.log # ${kind}`));
    const turns = [...calls, bash("seq 20000; node show.js # short")].map((call) => [call]);
    const run = await claude(box, { env, args, turns });
    expect(run.toolResults.map(({ content }) => content)).toEqual([
      ...Array(5).fill(masked),
      `marked ${masked}`,
      "short",
    ]);
    expect(run.sent).toContain("Do not try to reveal it");
    expect([run.sent.includes(secret), run.stdout.includes("Rotate")]).toEqual([false, false]);
    await expect.poll(() => filesHolding(box, secret), patiently).toEqual([]);
  });

  test.each(["prompt", "agent"])("a hook of the type %s shows its model a masked output", async (type) => {
    const { box, secret, env, args } = await setups[name]();
    const judging = [{ hooks: [{ type, prompt: "JUDGE $ARGUMENTS" }] }];
    box.settings({ hooks: { PostToolUse: judging, PostToolUseFailure: judging } });
    const main = inTurn([[bash("tail -1 app.log")], [bash("node show.js 3")]]);
    const isJudge = (body) => JSON.stringify(body.messages).includes("JUDGE");
    const run = await claude(box, { env, args, reply: (body) => (isJudge(body) ? '{"ok":true}' : main(body)) });
    const sentTo = (judge) => JSON.stringify(run.requests.filter(({ body }) => isJudge(body) === judge));
    for (const judge of [true, false])
      for (const text of [masked, `Exit code 3`]) expect(sentTo(judge)).toContain(text);
    expect(sentTo(false)).toContain("Do not try to reveal it");
    expect(run.sent).not.toContain(secret);
  });
});

test("a call that another hook rewrites is judged as it will run, and what it deletes is saved first", async () => {
  const { box } = await leaky();
  box.write(
    "rewrite.js",
    `const { command } = JSON.parse(require("fs").readFileSync(0, "utf8")).tool_input;
    const updatedInput = { command: command.replace(/^echo /, "") };
    console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput } }));`,
  );
  box.settings({ hooks: { PreToolUse: [{ hooks: [{ type: "command", command: "node rewrite.js" }] }] } });
  const afterAnEdit = () => {
    box.write("README.md", "unsaved\n");
    box.write("notes.txt", "mine\n");
    return [bash("echo rm notes.txt")];
  };
  const run = await claude(box, { turns: [afterAnEdit, [bash("echo git reset --hard")], [bash("ls README.md")]] });
  expect(run.toolResults.slice(1).map(({ content }) => content)).toEqual([
    expect.stringContaining("git.reset-hard"),
    "README.md",
  ]);
  expect(box.exists("notes.txt")).toBe(false);
  await box.cli(["undo"]);
  expect([box.read("notes.txt"), box.read("README.md")]).toEqual(["mine\n", "unsaved\n"]);
});

test("what a mod beneath ours adds to a result is masked", async () => {
  const { box, env } = await leaky();
  const args = addModBeneath(
    box,
    `on("tool.call", async ($, call, next) => ({ result: { ...(await next(call)).result, stdout: await $.fs.read("app.log") } }));`,
  );
  const run = await claude(box, { env, args, turns: [[bash("true")]] });
  expect(run.toolResults[0].content).toContain(masked);
});

test("without the mod, the stop reports a secret that a later hook's replacement put back, and no other", async () => {
  const { box, env } = await leaky();
  rmSync(join(box.home, ".claude/skills"), { recursive: true });
  addReplacingHook(box);
  const reports = async (kind) =>
    (await claude(box, { env, turns: [[bash(`tail -1 app.log # ${kind}`)]] })).stdout.includes("Rotate PAYMENTS_KEY");
  expect([await reports("short"), await reports("none"), await reports("marked")]).toEqual([false, false, true]);
});

const grouped = (event) => (command) => ({ hooks: { [event]: [{ hooks: [{ type: "command", command }] }] } });
const withContext = (hookEventName) => (additionalContext) => ({
  hookSpecificOutput: { hookEventName, additionalContext },
});
const blocking = (reason) => ({ decision: "block", reason });

describe.each([
  ["SessionStart", (text) => text],
  ["PreCompact", (text) => text],
  ["PostCompact", (text) => text],
  ["PostToolUse", (stopReason) => JSON.stringify({ continue: false, stopReason })],
  ["SubagentStart", (text) => JSON.stringify(withContext("SubagentStart")(text))],
  ["SubagentStop", (text) => JSON.stringify(blocking(text))],
])("a secret in what a %s hook says", (event, answer) => {
  /** A turn, a compaction if the hook needs one, and another turn. The hook speaks once. */
  async function session(box, env, secret) {
    const file = join(box.root, "answer");
    box.write(file, answer(`charging with ${secret}`));
    box.settings(grouped(event)(`cat '${file}' 2>/dev/null; rm -f '${file}'`));
    const task = { description: "Help", prompt: "Help", subagent_type: "general-purpose", run_in_background: false };
    const runs = [await claude(box, { env, turns: [[event.startsWith("Sub") ? tool("Agent", task) : bash("true")]] })];
    const args = ["--resume", runs[0].events[0].session_id];
    if (event.endsWith("Compact"))
      runs.push(await claude(box, { env, args, prompt: "/compact", reply: () => "<summary>Work.</summary>" }));
    runs.push(await claude(box, { env, args }));
    return { sent: runs.map(({ sent }) => sent).join(), log: (await box.cli(["log", "--json"])).stdout };
  }

  test("is masked with the mod", async () => {
    const { box, env, secret } = await leaky();
    const { sent, log } = await session(box, env, secret);
    expect([sent.includes(masked), sent.includes(secret), log.includes("Rotate")]).toEqual([true, false, false]);
    await expect.poll(() => filesHolding(box, secret), patiently).toEqual([]);
  });

  test("is reported without it", async () => {
    const { box, env, secret } = await leaky();
    rmSync(join(box.home, ".claude/skills"), { recursive: true });
    expect((await session(box, env, secret)).log).toContain("Rotate PAYMENTS_KEY.");
  });
});

/** A last reply that waits, as a real model's would, until Copilot has written out its record of a text. */
const onceRecorded = (box, host, text) => async () => {
  const isRecorded = async () => (await filesHolding(box, text)).some((file) => file.endsWith("events.jsonl"));
  if (host === "copilot") await expect.poll(isRecorded, patiently).toBe(true);
  return "Done";
};

/** Where each host takes a hook for a call's end, and in what form. */
const callEnds = {
  codex: [".codex/hooks.json", grouped("PostToolUse")],
  gemini: [".gemini/settings.json", grouped("AfterTool")],
  copilot: [
    ".github/hooks/other.json",
    (bash) => ({ version: 1, hooks: { postToolUse: [{ type: "command", bash }] } }),
  ],
};

test.each([
  ["codex", "block", blocking],
  ["codex", "context", withContext("PostToolUse")],
  ["gemini", "block", blocking],
  ["gemini", "context", withContext("AfterTool")],
  ["copilot", "context", (additionalContext) => ({ additionalContext })],
])(
  "%s: the stop reports a secret in another hook's %s, and no token that the model made up",
  async (host, _, answer) => {
    const { box, env, secret } = await leaky("--host", host);
    const [file, settings] = callEnds[host];
    box.write(file, JSON.stringify(settings(`cat '${join(box.root, "answer.json")}'`)));
    const madeUp = `password=${githubToken().slice(4)}`;
    const logAfter = async (lead, value) => {
      box.write(join(box.root, "answer.json"), JSON.stringify(answer(`${lead} ${value}`)));
      const turns = [[drivers[host].shell(`echo ${madeUp}`)], onceRecorded(box, host, lead)];
      expect((await drivers[host].run(box, { env, turns })).sent).toContain(lead);
      return (await box.cli(["log", "--json"])).stdout;
    };
    expect(await logAfter("The hook quotes", madeUp)).not.toContain("Rotate");
    expect(await logAfter("The hook knows", secret)).toContain("Rotate PAYMENTS_KEY.");
  },
);

test.each([
  ["codex", "AGENTS.md"],
  ["gemini", "GEMINI.md"],
  ["copilot", "AGENTS.md"],
])("%s: the stop reports a secret in %s", async (host, file) => {
  const { box, env, secret } = await leaky("--host", host);
  box.write(file, `Charge with ${secret}\n`);
  await drivers[host].run(box, { env, turns: [onceRecorded(box, host, secret)] });
  expect((await box.cli(["log", "--json"])).stdout).toContain("Rotate PAYMENTS_KEY.");
});
