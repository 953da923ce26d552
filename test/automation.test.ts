import { mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./support/box.ts";
import { bash, claude, hostModules, tool } from "./support/claude.ts";
import { ntfyServer, ntfyTest } from "./support/ntfy.ts";
import { receiver } from "./support/receiver.ts";
import { noTmux, terminal } from "./support/terminal.ts";

async function setUp(config, files = {}) {
  const box = sandbox();
  for (const [path, text] of Object.entries(files)) box.write(path, text);
  box.write(".tenterhook/config.yaml", config);
  box.git("add", ".");
  box.git("commit", "-qm", "Set up");
  await box.init();
  await box.trust();
  return box;
}

const write = (box, path, content) => [tool("Write", { file_path: join(box.project, path), content })];
const resume = ({ events }) => ["--resume", events.find(({ session_id }) => session_id).session_id];
const lastSent = ({ requests }) => JSON.stringify(requests.at(-1).body.messages);

test("an edit is formatted, the next edit still applies, and the linter's finding reaches the model", async () => {
  const config = 'format:\n  auto: true\n  lint: { files: "*.js", run: "! grep -n debugger" }\n';
  const box = await setUp(config, { ".prettierrc": "{}", ".gitignore": "node_modules\n" });
  mkdirSync(join(box.project, "node_modules"));
  symlinkSync(join(hostModules, "prettier"), join(box.project, "node_modules/prettier"));
  const edit = tool("Edit", {
    file_path: join(box.project, "a.js"),
    old_string: "const a",
    new_string: "debugger;const  b",
  });

  const { sent } = await claude(box, { turns: [write(box, "a.js", "const a=1"), [edit]] });
  expect(box.read("a.js")).toBe("debugger;\nconst b = 1;\n");
  expect(sent).toContain("1:debugger;");
});

test("commands get the changed files, refuse a call, and cannot keep the agent for ever", async () => {
  const box = await setUp(`commands:
  - { on: PostToolUse, files: "*.txt", run: 'printf "%s\\n" "$@" >> ~/edited' }
  - { on: PreToolUse, match: Bash, run: "! grep -o 'touch [f]orbidden'", onFailure: block, name: house rule }
  - { on: Stop, files: "*.txt", run: 'printf "%s\\n" "$@" > ~/changed; echo MARK_NO; exit 1', onFailure: block }
  - { on: SessionEnd, run: touch ~/ended }
`);
  box.write("mine.txt", "there before");
  const odd = "-$(touch hacked) 'a'.txt";
  const busy = Array.from({ length: 10 }, () => [[bash("true")], "done"]).flat();
  const turns = [
    write(box, odd, "x"),
    write(box, "a.md", "x"),
    [bash("touch forbidden")],
    [bash("echo y > b.txt")],
    ...busy,
  ];

  const run = await claude(box, { turns });
  expect([box.read("../edited"), box.read("../changed")]).toEqual([`./${odd}\n`, `./${odd}\n./b.txt\n`]);
  expect(["hacked", "forbidden", "../ended"].map(box.exists)).toEqual([false, false, true]);
  expect(run.sent).toContain("house rule exited 1");
  expect(lastSent(run).match(/Stop hook feedback/g)).toHaveLength(3);
  expect(run.stdout).toContain("the agent was let go");
});

test("a command runs when a watched file changes", async () => {
  const box = await setUp(`commands: [{ on: FileChanged, files: db/schema.sql, run: 'cp "$1" ~/seen' }]\n`, {
    "db/schema.sql": "1",
  });
  const change = "for i in $(seq 60); do test -s ~/seen && break; echo 2 >> db/schema.sql; sleep 1; done";

  await claude(box, { turns: [[bash(change)]] });
  expect(box.read("../seen")).toMatch(/^12/);
});

test("shortcuts are expanded, and @last-error is the session's last failure", async () => {
  const box = await setUp("shortcuts:\n  plan: MARK_PLAN first.\n  log: { run: git log --format=MARK_%s }\n");
  const first = await claude(box, { prompt: "@plan and @log", turns: [[bash("echo MARK_$((6*7)) >&2; exit 3")]] });
  expect(first.sent).toMatch(/MARK_PLAN first.*MARK_Set up/);

  await box.cli(["daemon", "stop"]);
  const second = await claude(box, { prompt: "fix @last-error", args: resume(first) });
  expect(second.sent).toMatch(/@last-error stands for:\\nThe last failure was of: echo MARK[^"]*Exit code 3\\nMARK_42/);
});

test("context comes at the start, once on entering its folder, and again after a compaction", async () => {
  const config = "context:\n  - MARK_TEXT\n  - run: echo MARK_$((1+1))\n  - { folder: db, file: db/RULES.md }\n";
  const box = await setUp(config, { "db/RULES.md": "MARK_DB" });
  const first = await claude(box, {
    turns: [[bash("true")], write(box, "db/a.sql", "x"), write(box, "db/b.sql", "x")],
  });
  const bodies = first.requests.filter(({ body }) => body.tools?.length).map(({ body }) => JSON.stringify(body));

  expect(bodies[0]).toMatch(/MARK_TEXT.*MARK_2/);
  expect(bodies.map((body) => body.split("MARK_DB").length - 1)).toEqual([0, 0, 1, 1]);
  await claude(box, { prompt: "/compact", args: resume(first) });
  expect(lastSent(await claude(box, { args: resume(first) }))).toMatch(/MARK_TEXT.*For work in db[^"]*MARK_DB/);
});

test("compaction is refused while a condition holds, and afterwards the transcript is kept", async () => {
  const box = await setUp(
    "compaction:\n  keepTranscript: true\n  refuseWhile: { name: MARK_MIGRATING, exists: .lock }\n",
  );
  const first = await claude(box, { prompt: "MARK_EARLY", turns: [[bash("touch .lock")]] });
  const folder = join(box.dirs.state, "transcripts");

  const refused = await claude(box, { prompt: "/compact", args: resume(first) });
  expect([refused.requests, box.exists(folder)]).toEqual([[], false]);
  expect(refused.stdout).toContain("MARK_MIGRATING");

  await box.exec("rm .lock");
  const compacted = await claude(box, { prompt: "/compact", args: resume(first) });
  const copy = join(folder, readdirSync(folder)[0]);
  expect([box.read(copy), statSync(copy).mode & 0o777]).toEqual([expect.stringContaining("MARK_EARLY"), 0o600]);
  expect(compacted.stdout).toContain("compact_boundary");
  expect(compacted.stdout + (await claude(box, { args: resume(first) })).stdout).toContain(copy);
});

test("undo takes a turn back, commits and shell edits included, and goes to any checkpoint", async () => {
  const box = await setUp("checkpoint: true\n", { "a.txt": "a0", "b.txt": "b0" });
  box.write("mine.txt", "m0");
  const first = await claude(box, {
    turns: [write(box, "new.txt", "n1"), [bash("printf 1 >> a.txt; printf 1 >> mine.txt")]],
  });
  await claude(box, {
    args: resume(first),
    turns: [[bash("printf 2 >> a.txt; git rm -q b.txt; git commit -qam two")]],
  });
  const files = () => ["a.txt", "b.txt", "mine.txt", "new.txt"].map((name) => box.exists(name) && box.read(name));
  const ids = (await box.json(["undo", "--list"])).filter(({ label }) => /Checkpoint/.test(label)).map(({ id }) => id);

  await box.cli(["undo"]);
  expect(files()).toEqual(["a01", "b0", "m01", "n1"]);
  await box.cli(["undo", ids[3]]);
  expect(files()).toEqual(["a0", "b0", "m0", false]);
  await box.cli(["undo", ids[0]]);
  await box.cli(["undo", ids[2]]);
  expect(files()).toEqual(["a01", "b0", "m01", "n1"]);
});

const worktrees = 'worktrees:\n  setup: cp "$TENTERHOOK_MAIN/.env" set-up\n  cleanup: pwd >> ~/cleaned\n';

test("a session starts in a worktree that was really made and set up", async () => {
  const box = await setUp(worktrees, {
    ".gitignore": ".env\nset-up\n",
    ".env": "PORT=1\n",
    ".worktreeinclude": ".env\n",
  });
  const { toolResults } = await claude(box, {
    args: ["-w", "fix/login"],
    turns: [[bash("git branch --show-current; cat set-up")]],
  });

  expect(toolResults[0].content).toBe("worktree-fix+login\nPORT=1");
  expect(box.read(".claude/worktrees/fix+login/.env")).toBe("PORT=1\n");
});

test("a worktree is really removed after its clean-up, and undo brings back its uncommitted work", async () => {
  const box = await setUp(worktrees, { ".gitignore": ".env\nset-up\n", ".env": "" });
  const folder = join(box.project, ".claude/worktrees/spike");
  const leave = tool("ExitWorktree", { action: "remove", discard_changes: true });
  const turns = [
    [tool("EnterWorktree", { name: "spike" })],
    [bash("echo idea > notes.md; git branch -qu main")],
    [leave],
  ];
  // Another process scans the project in the middle of the removal, as git deletes the branch.
  const scan = "test ! -e ~/cleaned || test -e ~/scanned || env -u GIT_DIR tenterhook undo --all > ~/scanned";
  box.write(".git/hooks/reference-transaction", `#!/bin/sh\n${scan}\n`, 0o755);

  await claude(box, { turns, allow: "Bash,ExitWorktree" });
  expect([box.exists(folder), box.read("../cleaned"), box.git("branch")]).toEqual([false, `${folder}\n`, "* main\n"]);
  expect(box.read("../scanned")).toContain("echo idea");
  expect(await box.cli(["undo"])).toMatchObject({ code: 0, stdout: expect.stringContaining("notes.md") });
  expect([box.read(join(folder, "notes.md")), box.git("-C", folder, "status", "--short")]).toEqual([
    "idea\n",
    "?? notes.md\n",
  ]);
  expect(box.git("config", "branch.worktree-spike.merge")).toBe("refs/heads/main\n");
});

test("a subagent's worktree goes if it changed nothing", async () => {
  const box = await setUp(worktrees, { ".gitignore": ".env\nset-up\n", ".env": "" });
  const agent = [
    tool("Agent", { description: "look", prompt: "look", isolation: "worktree", run_in_background: false }),
  ];

  await claude(box, { turns: [agent, "nothing to change", agent, [bash("echo x > found.md")], "changed"] });
  const left = readdirSync(join(box.project, ".claude/worktrees"));
  expect(left.map((name) => box.exists(`.claude/worktrees/${name}/found.md`))).toEqual([true]);
});

ntfyTest("the phone hears of a turn that is done, and of one that is not verified", async () => {
  const ntfy = await ntfyServer();
  const box = await setUp(`gates: [{ name: tests, run: test ! -e broken }]\nnotify:\n  - ntfy: ${ntfy.url}\n`);

  await claude(box, { turns: [write(box, "fine", "x"), "MARK_REPLY"] });
  expect(await ntfy.message()).toMatchObject({
    title: "Done: app (main)",
    message: expect.stringContaining("Verified"),
  });
  await claude(box, { turns: [write(box, "broken", "x")] });
  expect((await ntfy.message(({ title }) => title.startsWith("Not verified"))).message).toContain("tests");
  expect(await ntfy.messages()).toHaveLength(2);
});

test.skipIf(noTmux)(
  "at a terminal, a permission prompt is notified, and an interrupted turn can be taken back",
  async () => {
    const hook = await receiver();
    const box = await setUp(`checkpoint: true\nnotify: [{ webhook: ${hook.url} }]\n`);
    const host = await terminal(box, {
      allow: "Write",
      turns: [
        [tool("Read", { file_path: join(box.project, "README.md") })],
        write(box, "README.md", "ruined"),
        [bash("touch more")],
      ],
    });

    await host.say("go");
    await expect.poll(() => hook.requests, { timeout: 90_000 }).toMatchObject([{ body: { kind: "waiting" } }]);
    expect(box.read("README.md")).toBe("ruined");
    await host.answerDialog("Escape");
    await expect
      .poll(async () => (await box.json(["undo", "--list"]))[0]?.label, { timeout: 60_000 })
      .toMatch(/Checkpoint after/);
    await box.cli(["undo"]);
    expect(box.read("README.md")).toBe("# app\n");
  },
);
