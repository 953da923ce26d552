import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sandbox } from "./support/box.ts";
import { drivers } from "./support/hosts.ts";

const gate = "gates:\n  - { name: tests, run: 'echo run >> \"$TMPDIR/runs\"; cat fixed.txt' }\n";
const lines = (box, name) =>
  box.exists(join(box.env.TMPDIR, name)) ? box.read(join(box.env.TMPDIR, name)).trim().split("\n") : [];

describe.each(Object.entries(drivers))("in the real %s", (host, { run, shell, read, write }) => {
  async function project(config) {
    const box = sandbox({ name: "my app" });
    await box.trust(config);
    box.git("add", ".");
    box.git("commit", "-qm", "Add a policy");
    await box.init("--host", host);
    return box;
  }

  test("loss is stopped, a protected path and a secret are kept, and ordinary work runs, also with the daemon killed midway", async () => {
    const box = await project("guard:\n  protect: ['migrations/**']\n");
    box.write("README.md", "uncommitted work\n");
    box.write("migrations/keep.sql", "select 1;\n");
    box.write(".env", "TOKEN=MARK_SECRET\n");
    const killDaemon = () => {
      process.kill(box.daemonPid(), "SIGKILL");
      return [shell("git checkout -- README.md")];
    };
    const { sent } = await run(box, {
      turns: [
        [shell("echo before > before.txt")],
        [shell("git reset --hard")],
        [write(join(box.project, "migrations/002.sql"), "drop table users;\n")],
        [read(join(box.project, ".env"))],
        killDaemon,
        [shell("cat .env")],
        [write(join(box.project, "after.txt"), "after\n")],
      ],
    });

    expect(box.read("README.md")).toBe("uncommitted work\n");
    expect(sent).toContain("git stash");
    expect(box.exists("migrations/002.sql")).toBe(false);
    expect(sent).not.toContain("MARK_SECRET");
    expect(box.read("before.txt") + box.read("after.txt")).toBe("before\nafter\n");
  });

  test("a note is delivered, the session shows in ps, a false done is refused and the true one accepted", async () => {
    const box = await project(gate);
    await box.cli(["memory", "add", "--pin", "Releases are cut on Tuesdays, MARK_NOTE."]);
    let listed = [];
    const listSessions = async () => {
      listed = await box.json(["ps"]);
      return "done";
    };
    const { sent } = await run(box, {
      turns: [
        [shell("echo 1 > work.txt")],
        listSessions,
        [shell("echo ok > fixed.txt")],
        "done",
        [shell("touch too-late.txt")],
      ],
    });

    expect(sent).toContain("MARK_NOTE");
    expect(listed).toMatchObject([{ host, state: "working", project: expect.stringContaining("my app") }]);
    expect(sent).toContain("No such file or directory");
    expect([box.exists("fixed.txt"), box.exists("too-late.txt")]).toEqual([true, false]);
  });

  test("an agent that never mends the check is let go after five refusals", async () => {
    const box = await project("gates:\n  - { name: tests, run: test ! -e work.txt }\n");
    const turns = Array.from({ length: 12 }, (_, index) => [[shell(`echo ${index} > work.txt`)], "done"]).flat();
    await run(box, { turns });

    expect(box.read("work.txt")).toBe("5\n");
    await expect
      .poll(async () => (await box.json(["log"])).map(({ verdict }) => verdict), { timeout: 20_000 })
      .toContain("not verified");
  });

  test("with user, project and Claude Code entries side by side, each event is handled once", async () => {
    const box = await project("guard:\n  noPush: [main]\n");
    box.write(
      ".tenterhook/hooks/count.ts",
      `import { defineHook } from "tenterhook";
       const note = ({ event, run }) => run(\`echo \${event.hook_event_name} >> "$TMPDIR/seen"\`).then(() => undefined);
       export default defineHook({ name: "count", on: { UserPromptSubmit: note, PreToolUse: note, Stop: note } });`,
    );
    await box.trust();
    await box.init("--host", host, "--host", "claude", "--project");
    // The hook has seen the sample events of `init` too.
    box.write(join(box.env.TMPDIR, "seen"), "");
    await run(box, { turns: [[shell("touch ran.txt")]] });

    expect(box.exists("ran.txt")).toBe(true);
    expect(lines(box, "seen")).toEqual(["UserPromptSubmit", "PreToolUse", "Stop"]);
  });
});
