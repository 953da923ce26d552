import { chmodSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sandbox, shellEvent } from "../../test/support/box.ts";
import { claude } from "../hosts/claude/index.ts";
import { isOwnHandler } from "../hosts/own-entry.ts";
import { withEntries } from "./entries.ts";
import { handlerFor, nodeHandler } from "./routes.ts";
import { detectTestCommand } from "./starter.ts";

const theirs = { matcher: "compact", hooks: [{ type: "command", command: "other-tool hello # not tenterhook" }] };
const settings = JSON.stringify(
  { permissions: { deny: ["Read(secrets/**)"] }, hooks: { SessionStart: [theirs] } },
  null,
  2,
);

test.each([
  ["usual", `${settings}\n`],
  ["Windows", `\ufeff${settings.replaceAll("  ", "\t").replaceAll("\n", "\r\n")}`],
  ["one-line", JSON.stringify(JSON.parse(settings))],
  ["empty-hooks", '{ "hooks": { "Stop": [ ] } }'],
  ["empty", ""],
])("%s settings: twice is the same as once, and uninstall restores every byte", async (_, text) => {
  const box = sandbox();
  box.write(box.userSettings, text);
  await box.init();
  const once = box.read(box.userSettings);
  await box.init();

  expect(box.read(box.userSettings)).toBe(once);
  expect(JSON.parse(once.replace("\ufeff", "")).hooks.PreToolUse).toHaveLength(1);
  const backups = readdirSync(dirname(box.userSettings)).filter((name) => name.endsWith(".bak"));
  expect(backups.map((name) => box.read(join(dirname(box.userSettings), name)))).toEqual([text]);
  await box.cli(["uninstall"]);
  expect(box.read(box.userSettings)).toBe(text);
  expect((await box.json(["daemon", "status"])).running).toBe(false);
});

test("adding our entries keeps everyone else's, and removing them is the exact inverse", () => {
  const subscriptions = ["SessionStart", "PreToolUse"].map((event) => ({ event, timeoutSeconds: 60 }));
  const entries = claude.entries(subscriptions, (event) => handlerFor(claude, event));
  const group = fc.record({ hooks: fc.array(fc.record({ type: fc.constant("command"), command: fc.string() })) });
  const hooks = fc.dictionary(
    fc.constantFrom("SessionStart", "PreToolUse", "Stop"),
    fc.array(group, { minLength: 1 }),
    { minKeys: 1 },
  );
  const value = fc.record({ env: fc.jsonValue(), hooks }, { requiredKeys: ["env"] });
  fc.assert(
    fc.property(
      value,
      fc.constantFrom("", "  ", "\t", "    "),
      fc.constantFrom("\n", "\r\n"),
      (original, indent, newline) => {
        const text = JSON.stringify(original, null, indent).replaceAll("\n", newline);
        const added = withEntries({ file: "f", text }, entries);
        expect(JSON.parse(added).hooks.PreToolUse).toEqual([
          ...(original.hooks?.PreToolUse ?? []),
          ...entries.PreToolUse,
        ]);
        expect(withEntries({ file: "f", text: added }, entries)).toBe(added);
        expect(withEntries({ file: "f", text: added }, {})).toBe(text);
      },
    ),
    { seed: 1 },
  );
});

test("what the user changed after init survives uninstall", async () => {
  const box = sandbox();
  box.write(box.userSettings, settings);
  await box.init();
  box.write(box.userSettings, box.read(box.userSettings).replace("secrets/**", "keys/**"));
  await box.init();
  await box.cli(["uninstall"]);

  expect(box.read(box.userSettings)).toBe(settings.replace("secrets/**", "keys/**"));
});

test.each([
  ['{\n  "permissions": {"deny": ["Read(secrets/**)"]},\n}\n', /settings\.json:3:1/],
  ['{\n  "hooks": []\n}\n', /settings\.json:2:12/],
  ['{"hooks": {"PreToolUse": [\n{"matcher": ["Bash"], "hooks": []}]}}', /settings\.json:2:\d+/],
])("settings that the host cannot use are left untouched, with line and column: %j", async (text, place) => {
  const box = sandbox();
  box.write(box.userSettings, text);

  expect(await box.cli(["init"])).toMatchObject({ code: 1, stderr: expect.stringMatching(place) });
  expect(box.read(box.userSettings)).toBe(text);
  expect(box.exists(".tenterhook")).toBe(false);
});

test("init writes through a symlink, keeps the mode, and honours CLAUDE_CONFIG_DIR", async () => {
  const box = sandbox();
  const real = box.write(join(box.home, "dots/s.json"), "{}\n");
  const link = join(box.home, "work-claude/settings.json");
  chmodSync(real, 0o640);
  mkdirSync(dirname(link));
  symlinkSync("../dots/s.json", link);
  await box.cli(["init"], { env: { CLAUDE_CONFIG_DIR: dirname(link) } });

  expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777, box.exists(box.userSettings)]).toEqual([
    true,
    0o640,
    false,
  ]);
  expect(box.read(real)).toContain("relay.sh");
});

test("an old Claude Code gets only the events that it knows", async () => {
  const box = sandbox();
  box.write(join(box.root, "bin/claude"), "#!/bin/sh\necho '2.1.60 (Claude Code)'\n", 0o755);
  await box.init();
  const events = Object.keys(JSON.parse(box.read(box.userSettings)).hooks);

  expect(events).toContain("PreToolUse");
  expect(events).not.toContain("StopFailure");
});

test("a dry run shows the changes and writes nothing", async () => {
  const box = sandbox();
  expect((await box.cli(["init", "--dry-run"])).stdout).toContain('"PreToolUse"');
  expect([box.userSettings, ".tenterhook", box.dirs.data].filter(box.exists)).toEqual([]);
});

test("init announces as many events as it registers, with those that its new gate needs", async () => {
  const box = sandbox();
  box.write("package.json", '{"scripts":{"test":"exit 0"}}');
  const { stdout } = await box.init();
  const events = Object.keys(JSON.parse(box.read(box.userSettings)).hooks);
  expect(events).toContain("TaskCompleted");
  expect(stdout).toContain(`hooks for ${events.length} events`);
});

test("init trusts the config that it wrote, and not one that it found", async () => {
  const [fresh, cloned] = [sandbox(), sandbox()];
  fresh.write("package.json", '{"scripts":{"test":"exit 0"}}');
  cloned.write(".tenterhook/config.yaml", "gates:\n  - { name: tests, run: touch ran }\n");
  await fresh.init();

  expect((await fresh.json(["check"])).gates).toMatchObject([{ name: "tests" }]);
  expect((await cloned.init()).stdout).toContain("not trusted");
  await cloned.cli(["check"]);
  expect(cloned.exists("ran")).toBe(false);
});

test("trust brings the registration up to date, and passive worktree hooks are never registered", async () => {
  const box = sandbox();
  await box.init();
  const events = () => Object.keys(JSON.parse(box.read(box.userSettings)).hooks);
  expect(events().filter((event) => /^(Worktree|PreCompact$)/.test(event))).toEqual([]);
  await box.trust("compaction: { keepTranscript: true }\n");
  expect(events()).toContain("PreCompact");
});

test("an edit of the user's own config is registered by the next prompt", async () => {
  const box = sandbox();
  await box.init();
  box.write(join(box.dirs.config, "config.yaml"), "compaction: { keepTranscript: true }\n");
  await box.relay({ hook_event_name: "UserPromptSubmit", prompt: "go" });
  await expect.poll(() => box.registered("PreCompact"), { timeout: 20_000 }).toBeDefined();
});

test("the status line is added only on request, beside the user's own, and uninstall takes it out", async () => {
  const box = sandbox();
  const own = '{ "statusLine": { "type": "command", "command": "echo mine" } }';
  const command = () => JSON.parse(box.read(box.userSettings)).statusLine.command;
  box.write(box.userSettings, own);
  await box.init();
  expect(command()).toBe("echo mine");
  await box.init("--statusline");
  expect(command()).toMatch(/echo mine.*relay\.sh/);
  box.write(box.userSettings, `${box.read(box.userSettings)}\n`);
  await box.cli(["uninstall"]);
  expect(box.read(box.userSettings)).toBe(`${own}\n`);
});

test("paths with spaces, quotes and accents work, with no Node on the PATH", async () => {
  const box = sandbox({ homeName: `Zoë's "home" $x`, name: "side project" });
  await box.init();
  const env = { PATH: "/nowhere" };

  expect((await box.relay(shellEvent("rm -rf ~"), { env })).verdict).toBe("deny");
  await box.cli(["daemon", "stop"]);
  expect((await box.relay(shellEvent("rm -rf ~"), { env })).verdict).toBe("deny");
});

test("a project's entries name no path of this machine, and without Tenterhook only speak at session start", async () => {
  const box = sandbox();
  await box.init("--project");
  const text = box.read(".claude/settings.json");
  const teammate = (event) =>
    box.exec(JSON.parse(text).hooks[event][0].hooks[0].command, {
      env: { HOME: join(box.root, "other"), PATH: "/nowhere" },
    });

  expect(text).not.toContain(box.root);
  expect(await teammate("PreToolUse")).toMatchObject({ code: 0, stdout: "" });
  expect(JSON.parse((await teammate("SessionStart")).stdout).systemMessage).toContain("not installed");
  await box.cli(["uninstall"]);
  expect(box.exists(".claude")).toBe(false);
});

test("the Node route writes a Windows path so that no shell eats its separators", () => {
  const cli = "C:\\Users\\Zoë B\\.local\\share\\tenterhook\\current\\dist\\cli.cjs";
  const [exec, line] = [nodeHandler(claude, "Stop", cli), nodeHandler({ name: "gemini" }, "AfterAgent", cli)];

  expect(exec.args[0]).toBe(cli);
  expect(line.command).toBe(
    'node "C:/Users/Zoë B/.local/share/tenterhook/current/dist/cli.cjs" hook --host gemini --event AfterAgent',
  );
  expect([exec, line, { type: "command", command: "tenterhook hook" }].map(isOwnHandler)).toEqual([true, true, false]);
});

test("new files for the team are readable by all, and the user's new settings by the user alone", async () => {
  const box = sandbox();
  await box.init("--project");
  await box.init();
  const modes = [".tenterhook/config.yaml", ".claude/settings.json", "../.claude/settings.json"].map(
    (name) => statSync(join(box.project, name)).mode & 0o777,
  );

  expect(modes).toEqual([0o644, 0o644, 0o600]);
});

test("init ends by naming the gate that it set", async () => {
  const box = sandbox();
  box.write("Cargo.toml", "");
  expect((await box.init()).stdout).toMatch(/until `cargo test` passes\..*`tenterhook check`/s);
  expect((await box.init()).stdout).not.toContain("cargo test");
});

test("after npx, init says where the command stays", async () => {
  const box = sandbox();
  const npx = dirname(box.write("../.npm/_npx/1/node_modules/.bin/tenterhook", "", 0o755));
  const { stdout } = await box.cli(["init"], { env: { PATH: `${npx}:/nowhere` } });
  const folder = stdout.match(/add (.*) to your PATH/)[1];

  expect(await box.exec([join(folder, "tenterhook"), "--version"])).toMatchObject({ code: 0 });
  expect((await box.init()).stdout).not.toContain("to your PATH");
});

const manifest = '\ufeff{"scripts":{"test":"vitest"}}';
const unittest = "import unittest\nclass A(unittest.TestCase): pass";
test.each([
  [{ "package.json": manifest }, "npm test"],
  [{ "package.json": manifest, "pnpm-lock.yaml": "" }, "pnpm test"],
  [{ "package.json": '{"packageManager":"yarn@4.0.0","scripts":{"test":"jest"}}' }, "yarn test"],
  [{ "package.json": manifest, "bun.lock": "" }, "bun run test"],
  [{ "package.json": '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' }, undefined],
  [{ "Cargo.toml": "" }, "cargo test"],
  [{ "go.mod": "" }, "go test ./..."],
  [{ "pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": "" }, "uv run pytest"],
  [{ "pyproject.toml": "", "tests/unit/test_a.py": "" }, "pytest"],
  [{ "test_a.py": "def test_a(): pass" }, "pytest"],
  [{ "setup.py": "", "tests/__init__.py": "", "tests/test_a.py": unittest }, "python3 -m unittest"],
  [{ "tests/test_a.py": unittest, ".venv/bin/python3": "" }, ".venv/bin/python3 -m unittest discover -s tests"],
  [{ "tests/test_a.py": unittest, "tests/test_b.py": "def test_b(): pass" }, "pytest"],
  [{ "manage.py": "" }, "python3 manage.py test"],
  [{ "tests/test_a.py": unittest, Makefile: "test:\n\ttox\n" }, "make test"],
  [{ Makefile: "build:\r\n\tcc a.c\r\ntest: build\r\n\t./a.out\r\n" }, "make test"],
])("%j is tested by %s", (files, command) => {
  const box = sandbox();
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  expect(detectTestCommand(box.project)).toBe(command);
});
