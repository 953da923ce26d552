import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packageDir } from "../src/lib/self.ts";
import { sandbox } from "./support/box.ts";
import { bash, claude, claudeBin, hostEnv, hostModules } from "./support/claude.ts";
import { command, hookFile } from "./support/hooks.ts";
import { inTurn, scriptedModel } from "./support/model.ts";

const tsc = [process.execPath, join(packageDir, "node_modules/typescript/bin/tsc")];

const manual = readFileSync(join(packageDir, "docs/hooks.md"), "utf8");

function writeDocumentedHooks(box) {
  for (const [, path, text] of manual.matchAll(/```ts\n\/\/ (\.tenterhook\/hooks\/\S+)\n([\s\S]*?)```/g))
    box.write(path, text);
}

test("a new user follows the docs in a project with no node_modules, and sees the hook block in Claude Code", async () => {
  const box = sandbox();
  writeDocumentedHooks(box);
  await box.init();
  await box.cli(["types"]);
  const typeCheck = () => box.exec([...tsc, "-p", ".tenterhook", "--skipLibCheck", "false"]);
  expect(await typeCheck()).toMatchObject({ code: 0, stdout: "" });
  const declarations = ["testing.d.ts", "engine/index.d.ts"].map((name) =>
    join(box.dirs.data, "current/dist/types", name),
  );
  expect(await box.exec([...tsc, "--noEmit", "--strict", ...declarations])).toMatchObject({ code: 0, stdout: "" });
  const tested = await box.json(["test"]);
  expect(tested).toMatchObject({ failed: 0, problems: [] });
  expect(tested.passed).toBeGreaterThan(3);
  await box.trust();

  const { toolResults } = await claude(box, { turns: [[bash("touch ran && npm --version")]] });
  expect(toolResults[0].content).toContain("This repo uses pnpm.");
  expect(box.exists("ran")).toBe(false);

  box.write(".tenterhook/hooks/answer.ts", hookFile("answer", 'on: { Stop: () => deny("No.") }'));
  box.write(
    ".tenterhook/hooks/input.ts",
    hookFile("input", "on: { PreToolUse: { Read: ({ call }) => deny(call.input.command) } }"),
  );
  expect((await typeCheck()).stdout).toMatch(/answer\.ts[\s\S]*input\.ts.*'command' does not exist/);
});

test("the engine loads an installed plugin's hooks as Claude Code does", async () => {
  const box = sandbox();
  const market = join(box.root, "market");
  const line = (name) =>
    command(`echo "${name} $(basename "$CLAUDE_PLUGIN_DATA") $(cat "\${CLAUDE_PLUGIN_ROOT}/word")" >> heard`);
  const hooks = (name) => JSON.stringify({ hooks: { UserPromptSubmit: [{ hooks: [line(name)] }] } });
  const plugins = ["filed", "inline"].map((name) => ({ name, source: `./${name}` }));
  box.write(
    join(market, ".claude-plugin/marketplace.json"),
    JSON.stringify({ name: "local", owner: { name: "Dev" }, plugins }),
  );
  box.write(join(market, "filed/.claude-plugin/plugin.json"), '{"name":"filed","hooks":"./more.json"}');
  box.write(join(market, "filed/hooks/hooks.json"), hooks("usual"));
  box.write(join(market, "filed/more.json"), hooks("more"));
  box.write(
    join(market, "inline/.claude-plugin/plugin.json"),
    JSON.stringify({ name: "inline", ...JSON.parse(hooks("inline")) }),
  );
  for (const { name } of plugins) box.write(join(market, name, "word"), name);

  for (const args of [
    ["marketplace", "add", market],
    ["install", "filed@local"],
    ["install", "inline@local"],
  ])
    await box.exec([claudeBin, "plugin", ...args], {
      env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", DISABLE_AUTOUPDATER: "1" },
    });

  const heardAfter = async (work) => {
    box.write("heard", "");
    await work();
    return box.read("heard").trim().split("\n").sort();
  };
  const inHost = await heardAfter(() => claude(box));
  expect(inHost).toHaveLength(3);
  expect(await heardAfter(() => box.cli(["simulate", "--prompt", "go"]))).toEqual(inHost);
});

function install(box, packages) {
  for (const [module, from] of Object.entries(packages)) {
    const link = join(box.home, "node_modules", module);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(from, link);
  }
}

test("the docs' unit test passes against the built package", async () => {
  const box = sandbox();
  writeDocumentedHooks(box);
  install(box, { tenterhook: packageDir });
  box.write("test/hooks.ts", manual.match(/```ts\n(import assert[\s\S]*?)```/)[1]);
  const jiti = join(packageDir, "node_modules/jiti/lib/jiti-cli.mjs");
  expect(await box.exec([process.execPath, jiti, "test/hooks.ts"])).toMatchObject({ code: 0, stderr: "" });
});

/** Runs an example in a project that has it and its packages installed. */
async function runExample(box, name, turns) {
  install(box, {
    tenterhook: packageDir,
    "@anthropic-ai/sdk": join(packageDir, "node_modules/@anthropic-ai/sdk"),
    "@anthropic-ai/claude-agent-sdk": join(hostModules, "@anthropic-ai/claude-agent-sdk"),
  });
  copyFileSync(join(packageDir, "examples", name), join(box.home, name));
  const model = await scriptedModel(inTurn(turns));
  onTestFinished(model.close);
  const result = await box.exec([process.execPath, join(box.home, name), "go"], { env: hostEnv(model) });
  return { ...result, requests: model.requests, sent: JSON.stringify(model.requests) };
}

test("the example agent loop obeys the user's hooks, up to the cap on refusals to stop", async () => {
  const box = sandbox();
  box.settings({
    hooks: {
      PreToolUse: [{ hooks: [command("echo Not that. >&2; exit 2", { if: "Bash(touch refused)" })] }],
      Stop: [{ hooks: [command("echo Keep going. >&2; exit 2")] }],
    },
  });
  const { code, stdout, requests, sent } = await runExample(box, "agent-loop.mjs", [
    [bash("touch refused"), bash("touch ran")],
  ]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: "done\n" });
  expect([box.exists("refused"), box.exists("ran")]).toEqual([false, true]);
  expect(sent).toMatch(/Not that.*Keep going/);
  expect(requests).toHaveLength(1 + 9);
});

test("the Agent SDK example gets Tenterhook's guard and the project's hooks, with no init", async () => {
  const box = sandbox();
  box.write(".env", "KEY=hunter2\n");
  box.write(".tenterhook/hooks/greet.ts", hookFile("greet", 'on: { UserPromptSubmit: () => tellModel("GREETING") }'));
  await box.trust();
  const { code, sent } = await runExample(box, "agent-sdk.mjs", [[bash("cat .env")], [bash("touch ran")]]);
  expect(code).toBe(0);
  expect(box.exists("ran")).toBe(true);
  expect(sent).toContain("GREETING");
  expect(sent).not.toContain("hunter2");
});
