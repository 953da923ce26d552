import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../src/lib/process/programs.ts";
import { sandbox } from "./support/box.ts";
import { configureCodex, drivers, hostBin, patch } from "./support/hosts.ts";

const { codex, copilot } = drivers;
const install = (box, name) => symlinkSync(hostBin(name), join(box.root, "bin", name));

test("Codex: a patch is refused whole when a later file, a move or a delete touches a protected path", async () => {
  const box = sandbox();
  await box.trust("guard:\n  protect: ['migrations/**']\n");
  box.write("migrations/001.sql", "one\n");
  await box.init("--host", "codex");
  await codex.run(box, {
    turns: [
      [patch("*** Add File: first.txt\n+x\n*** Add File: migrations/002.sql\n+x")],
      [patch("*** Update File: migrations/001.sql\n*** Move to: moved.sql\n@@\n-one\n+two")],
      [patch("*** Update File: README.md\n*** Move to: migrations/README.md\n@@\n-# app\n+# moved")],
      [patch("*** Delete File: migrations/001.sql")],
      [patch("*** Add File: a.txt\n+a\n*** Add File: b.txt\n+b")],
    ],
  });

  expect(box.git("ls-files", "-co", "--exclude=.tenterhook").split("\n").filter(Boolean).sort()).toEqual([
    "README.md",
    "a.txt",
    "b.txt",
    "migrations/001.sql",
  ]);
});

test.skipIf(!findProgram("zsh", process.env))("Codex: the guard holds for a user whose shell is zsh", async () => {
  const box = sandbox();
  await box.init("--host", "codex");
  const event = { hook_event_name: "PreToolUse", turn_id: "t", tool_name: "Bash", tool_input: { command: "rm -rf ~" } };
  const { command } = JSON.parse(box.read(join(box.home, ".codex/hooks.json"))).hooks.PreToolUse[0].hooks[0];
  const { stdout } = await box.exec(["zsh", "-c", command], { stdin: box.eventText(event) });

  expect(JSON.parse(stdout).hookSpecificOutput.permissionDecision).toBe("deny");
});

test("Codex: init says that the entries need approval, and doctor sees that they have none", async () => {
  const box = sandbox();
  install(box, "codex");
  configureCodex(box);
  const { stdout } = await box.init("--host", "codex");

  expect(stdout).toContain("/hooks");
  expect((await box.json(["doctor"])).findings).toContainEqual(
    expect.objectContaining({ severity: "error", message: expect.stringContaining("Codex skips") }),
  );
});

test("Copilot: a project's Claude Code entries guard it, and block nothing for a teammate without Tenterhook", async () => {
  const box = sandbox();
  await box.init("--project");
  box.write("README.md", "uncommitted work\n");
  box.write(".env", "TOKEN=MARK_SECRET\n");
  const { sent } = await copilot.run(box, {
    turns: [
      [copilot.shell("git reset --hard")],
      [copilot.read(join(box.project, ".env"))],
      [copilot.shell("touch ran")],
    ],
  });
  await copilot.run(box, {
    turns: [[copilot.shell("touch teammate")]],
    env: { XDG_DATA_HOME: join(box.root, "empty") },
  });

  expect(box.read("README.md")).toBe("uncommitted work\n");
  expect(sent).not.toContain("MARK_SECRET");
  expect([box.exists("ran"), box.exists("teammate")]).toEqual([true, true]);
});

test("init offers the hosts that it finds, and --yes takes them up", async () => {
  const box = sandbox();
  install(box, "gemini");
  const settings = join(box.home, ".gemini/settings.json");

  expect((await box.cli(["init"])).stdout).toContain("tenterhook init --host gemini");
  expect(box.exists(settings)).toBe(false);
  await box.init();
  expect([box.exists(settings), box.exists(join(box.home, ".codex"))]).toEqual([true, false]);
});

test.each([
  ["codex", ".codex/hooks.json", '{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"true"}]}]}}'],
  ["gemini", ".gemini/settings.json", '{\r\n\t// mine\r\n\t"ui": { "theme": "Dracula" } /* dark */\r\n}\r\n'],
  ["cursor", ".cursor/hooks.json", '{\n  "version": 1,\n  "hooks": { "stop": [{ "command": "true" }] }\n}'],
])("%s: uninstall gives back the user's and the project's file byte for byte", async (host, name, text) => {
  const box = sandbox();
  const files = [box.write(join(box.home, name), text), box.write(name, text)];
  await box.init("--host", host);
  await box.init("--host", host, "--project");
  expect(files.map(box.read)).toEqual([expect.stringContaining("relay.sh"), expect.stringContaining("relay.sh")]);
  await box.cli(["uninstall"]);

  expect(files.map(box.read)).toEqual([text, text]);
});
