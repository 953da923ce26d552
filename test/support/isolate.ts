import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

// Code under test that falls back on this process's environment must not find the real home or a live session.
for (const name of Object.keys(process.env)) {
  if (/^(CLAUDE|ANTHROPIC|XDG|CODEX|GEMINI|COPILOT|GIT)/.test(name)) delete process.env[name];
}
// Only the tests that install the package use this, to reach the same registry as the machine does.
process.env.TENTERHOOK_TEST_NPMRC ??= join(homedir(), ".npmrc");
const home = mkdtempSync(join(tmpdir(), "th-home-"));
process.env.HOME = home;
if (process.platform === "win32") Object.assign(process.env, { USERPROFILE: home, APPDATA: "", LOCALAPPDATA: "" });
afterAll(() => rmSync(home, { recursive: true, force: true }));
