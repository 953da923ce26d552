import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sandbox, shellEvent } from "../../test/support/box.ts";
import { sections } from "../features/sections.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import { parseConfig } from "./parse.ts";
import { describeProblem } from "./types.ts";

const parsed = (text) => parseConfig(text, "config.yaml", "project", sections);
const config = async (box, cwd = box.project) => (await openWorkspace(cwd, box.env)).config;
const gateNames = async (box, cwd) => (await config(box, cwd)).gates?.map(({ name }) => name);
const gate = (name) => `gates:\n  - name: ${name}\n    run: npm test\n`;
const start = { hook_event_name: "SessionStart", source: "startup" };

describe("a config file", () => {
  const clean = "guard:\n  noPush: [main]\ngates:\n  - name: tests\n    run: npm test\n    when: always\n";

  test.each([
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["CR", clean.replaceAll("\n", "\r")],
    [
      "no-break spaces",
      clean.replaceAll("  ", "\u00a0 ").replaceAll(": ", ":\u00a0").replace("test\n", "test\u00a0\n"),
    ],
    ["curly quotes", clean.replace("main", "“main”").replace("npm test", "‘npm test’")],
    ["tabs", clean.replaceAll("  ", "\t")],
    ["other letter case", clean.replace("noPush", "nopush").replace("gates", "Gates").replace("always", "ALWAYS")],
    ["blank lines and a key left empty", `\n\n${clean.replaceAll("\n", "  \n\n")}notify:\n`],
  ])("with %s reads as a clean one", (_, text) => {
    expect(parsed(text).layer.all).toEqual(parsed(clean).layer.all);
  });

  test("takes a number in quotes, yes and no, and anchors", () => {
    const text =
      'batch: { maxFiles: "7" }\ngates:\n  - &a { name: a, run: &b no, retry: no }\n  - { <<: *a, name: *b }';
    const gate = { run: "no", retry: false };
    expect(parsed(text).layer.all).toMatchObject({ batch: { maxFiles: 7 }, gates: [gate, { ...gate, name: "no" }] });
  });

  test.each([
    ["guard:\n  protect:\n    - **/*.sql\n", "config.yaml:3:7  **/*.sql names no anchor. Put a pattern in quotes."],
    ["guard:\n  protect:\n    - !a\n", 'starts with "!" in quotes'],
    ["gates:\n  - name: a\n    run: echo note: b\n", 'holds ": " in quotes'],
    ["gates:\n  - { name: a, run: echo one, two }\n", "holds a comma in quotes"],
    ["batch: { maxFiles: lots }\n", "batch.maxFiles must be a number or off."],
    ["# mine\n\ngate:\n  - name: a\n", 'config.yaml:3:1  unknown key "gate". Did you mean "gates"?'],
    ["gates:\n  - name: a\n    rnu: b\n", 'config.yaml:3:5  unknown key "rnu". Did you mean "run"?'],
    ["gates:\n  - { name: a, run: b, when: allways }\n", 'Did you mean "always"?'],
    ["gates: [\n", "config.yaml:2:1"],
    ["- a\n", "the config must be keys and values"],
    ["g\0a\0t\0", "UTF-8"],
  ])("%j is refused with its place and cause", (text, message) => {
    expect(describeProblem(parsed(text).problems[0])).toContain(message);
  });
});

test("the user's, the project's and the local layer add up, and a change counts at once", async () => {
  const box = sandbox();
  box.write(join(box.dirs.config, "config.yaml"), `\ufeff${gate("user")}`);
  box.write(".tenterhook/config.local.yaml", gate("local"));
  await box.trust(gate("project"));
  expect(await gateNames(box)).toEqual(["user", "project", "local"]);

  box.write(join(box.dirs.config, "config.yaml"), gate("changed"));
  expect(await gateNames(box)).toEqual(["changed", "project", "local"]);
});

test("a clone's config only tightens until it is trusted, and the person is told once", async () => {
  const box = sandbox();
  box.write(".tenterhook/config.yaml", `${gate("cloned")}guard:\n  protect: [schema.sql]\n`);

  expect(await gateNames(box)).toBeUndefined();
  expect((await box.hook(shellEvent("echo > schema.sql"))).verdict).toBe("deny");
  expect((await box.hook(start)).answer.systemMessage).toContain("tenterhook trust");
  expect((await box.hook(start)).stdout).not.toContain("tenterhook trust");
  expect((await box.cli(["trust"])).code).toBe(2);
  expect((await box.trust()).stdout).toContain("run: npm test");
  expect(await gateNames(box)).toEqual(["cloned"]);
});

test("after an edit or a deletion, the pinned version stays in force", async () => {
  const box = sandbox();
  await box.trust(gate("pinned"));
  const file = box.write(".tenterhook/config.yaml", gate("edited"));

  expect(await gateNames(box)).toEqual(["pinned"]);
  expect((await box.hook(start)).answer.systemMessage).toContain("changed since you trusted");
  rmSync(file);
  expect(await gateNames(box)).toEqual(["pinned"]);
  await box.cli(["trust", "--revoke"]);
  expect(await gateNames(box)).toBeUndefined();
});

test("trust carries over to a worktree, and not to a folder that only claims to be one", async () => {
  const box = sandbox();
  await box.trust(gate("main"));
  box.git("worktree", "add", "-q", "../real");
  box.write("../forged/.git", `gitdir: ${join(box.project, ".git/worktrees/real")}\n`);

  expect(await gateNames(box, join(box.home, "real"))).toEqual(["main"]);
  expect(await gateNames(box, join(box.home, "forged"))).toBeUndefined();
});

test("each worktree uses the version that it has, and putting an older one back lifts nothing", async () => {
  const box = sandbox();
  const commit = (text) => {
    box.write(".tenterhook/config.yaml", text);
    box.git("add", ".");
    box.git("commit", "-qm", "Config");
  };
  commit(gate("old"));
  box.git("worktree", "add", "-q", "../old");
  commit(gate("new"));
  await box.trust();
  const [old, older, fresh] = ["old", "older", "fresh"].map((name) => join(box.home, name));
  expect(await gateNames(box, old)).toEqual(["new"]);

  await box.cli(["trust", "--yes"], { cwd: old });
  box.git("worktree", "add", "-q", "../fresh");
  box.git("worktree", "add", "-q", "../older", "-b", "older", "old");
  const inEach = () =>
    Promise.all([box.project, old, older, fresh].map(async (cwd) => String(await gateNames(box, cwd))));
  expect(await inEach()).toEqual(["new", "old", "old", "new"]);

  box.write(".tenterhook/config.local.yaml", gate("mine"));
  await box.trust();
  expect(await inEach()).toEqual(["new,mine", "old,mine", "old,mine", "new,mine"]);

  box.write(".tenterhook/config.yaml", gate("old"));
  box.git("-C", old, "merge", "-q", "main");
  expect(await inEach()).toEqual(["new,mine", "new,mine", "old,mine", "new,mine"]);
});

test("a config saved halfway leaves the last good one in force, and is reported once", async () => {
  const box = sandbox();
  const file = box.write(join(box.dirs.config, "config.yaml"), "guard:\n  protect: [schema.sql]\n");
  await box.hook(shellEvent("ls"));
  box.write(file, "guard:\n  protect: [sch");
  const first = await box.hook(shellEvent("echo > schema.sql"));
  await box.cli(["daemon", "stop"]);
  const second = await box.hook(shellEvent("echo > schema.sql"));

  expect([first.verdict, second.verdict]).toEqual(["deny", "deny"]);
  expect(first.answer.systemMessage).toMatch(/config\.yaml:2:\d+ .*last good config/s);
  expect(second.answer.systemMessage).toBeUndefined();
});

test("a misnamed config, and one that is a link to a device, are reported", async () => {
  const box = sandbox();
  box.write(".tenterhook/config.yml", gate("lost"));
  symlinkSync("/dev/zero", join(box.project, ".tenterhook/config.yaml"));
  const { systemMessage } = (await box.hook(start)).answer;

  expect(systemMessage).toContain("config.yml is not read");
  expect(systemMessage).toContain("not a regular file");
});

test("a pause switches the guard off, says so at session start, and ends with resume", async () => {
  const box = sandbox();
  await box.cli(["pause", "10m"]);
  expect((await box.hook(shellEvent("rm -rf ~"))).stdout).toBe("");
  expect((await box.hook(start)).answer.systemMessage).toContain("paused");
  await box.cli(["resume"]);
  expect((await box.hook(shellEvent("rm -rf ~"))).verdict).toBe("deny");
  expect((await box.cli(["pause", "soon"])).code).toBe(2);
});
