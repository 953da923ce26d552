import { execFileSync } from "node:child_process";
import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { attempt } from "../src/lib/errors.ts";
import { currentLink, installedDir } from "../src/lib/self.ts";
import { unfinishedRuns } from "../src/runs/record.ts";
import { sandbox, shellEvent } from "./support/box.ts";
import { bash, claude, tool } from "./support/claude.ts";
import { modelFor, publishingBox, start } from "./support/held.ts";
import { hooksStarted, leaky, plantSecret } from "./support/leaks.ts";
import { inTurn } from "./support/model.ts";
import { addModBeneath } from "./support/mods.ts";
import { noTmux, terminal } from "./support/terminal.ts";

const modIn = (box) => join(box.home, ".claude/skills/tenterhook-mod");
const texts = ({ toolResults }) => toolResults.map(({ content }) => JSON.stringify(content));
const masked = expect.stringContaining("[masked:PAYMENTS_KEY]");
const failing = [bash("cat app.log; exit 1")];

/** The bridges that run from this sandbox's own runtime. */
const bridgesOf = (box) =>
  execFileSync("ps", ["-eww", "-o", "pid=,args="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.includes(box.dirs.data) && line.includes("--event Bridge"))
    .map((line) => Number.parseInt(line, 10));

function signal(pids, name) {
  expect(pids).toHaveLength(1);
  process.kill(pids[0], name);
  if (name === "SIGSTOP") onTestFinished(() => void attempt(() => process.kill(pids[0], "SIGKILL")));
}

/** A turn that first does some harm, and then has a failing command print the secret. */
const after = (harm) => () => {
  harm();
  return failing;
};

describe("faults", () => {
  test("output stays masked through a killed or frozen daemon and a killed or frozen bridge", async () => {
    const { box, env, secret } = await leaky();
    const turns = [
      after(() => signal(bridgesOf(box), "SIGKILL")),
      after(() => signal(bridgesOf(box), "SIGSTOP")),
      after(() => signal([box.daemonPid()], "SIGKILL")),
      async () => {
        await box.cli(["daemon", "start"]);
        return after(() => signal([box.daemonPid()], "SIGSTOP"))();
      },
    ];
    const run = await claude(box, { turns, env, timeoutMs: 200_000 });
    expect(texts(run)).toEqual(turns.map(() => masked));
    expect(run.sent).not.toContain(secret);
    await expect.poll(() => bridgesOf(box), { timeout: 30_000 }).toEqual([]);
  }, 240_000);

  test("while no bridge can start, output is withheld and calls are refused, and afterwards both go on", async () => {
    const { box, env, secret } = await leaky();
    const main = join(installedDir(box.dirs), "dist/main.cjs");
    const code = box.read(main);
    const breakRuntime = async () => {
      await expect.poll(() => box.exists("started"), { timeout: 90_000 }).toBe(true);
      box.write(main, "process.exit(3);");
      signal(bridgesOf(box), "SIGKILL");
      box.write("broken", "");
    };
    const waits = bash("touch started; until [ -e broken ]; do sleep 0.1; done; cat app.log; exit 1");
    const turns = [[waits], [bash("touch ran")], after(() => box.write(main, code))];
    const [run] = await Promise.all([claude(box, { turns, env }), breakRuntime()]);
    const withheld = expect.stringContaining("Tenterhook withheld this output");
    expect([texts(run), box.exists("ran")]).toEqual([[withheld, withheld, masked], false]);
    expect(run.sent).not.toContain(secret);
  });

  test("a host that no longer loads the mod masks by PostToolUse, names what it could not mask, and doctor says so", async () => {
    const { box, env } = await leaky();
    const file = join(modIn(box), "hooks/register.js");
    const code = box.read(file);
    box.write(file, code.replace('"tool.call"', '"tool.renamed"'));
    const run = await claude(box, {
      turns: [[bash("cat app.log")], [bash("node show.js 1")], [bash("exec node show.js 1")]],
      env,
      args: ["--include-hook-events"],
    });
    box.write(file, code);

    expect(texts(run).slice(0, 2)).toEqual([masked, masked]);
    expect(run.sent).toContain("Do not try to reveal it");
    expect(hooksStarted(run)).toContain("PostToolUse");
    expect(run.stdout).toContain("Rotate PAYMENTS_KEY");
    expect((await box.cli(["doctor"])).stdout).toContain("had not loaded the mod at the last prompt");
  });

  test("an upgrade in the middle of a session moves it to a new bridge", async () => {
    const { box, env } = await leaky();
    let before = [];
    const upgrade = async () => {
      before = bridgesOf(box);
      rmSync(currentLink(box.dirs));
      await expect.poll(() => bridgesOf(box), { timeout: 30_000 }).toEqual([]);
      symlinkSync(installedDir(box.dirs), currentLink(box.dirs));
      return failing;
    };
    expect(texts(await claude(box, { turns: [upgrade], env }))).toEqual([masked]);
    expect(before).toHaveLength(1);
  });
});

test("uninstall leaves the host's folder as it was, and a session that is running goes on", async () => {
  const box = sandbox();
  const listing = () => readdirSync(box.home, { recursive: true }).filter((path) => path.startsWith(".claude"));
  await box.init();
  expect(box.exists(modIn(box))).toBe(true);
  await box.cli(["uninstall", "--yes"]);
  expect(listing()).toEqual([]);

  box.write(join(box.home, ".claude/skills/mine/SKILL.md"), "Mine\n");
  await box.init();
  const uninstall = async () => {
    await box.cli(["uninstall", "--yes"]);
    return [bash("echo one")];
  };
  expect(texts(await claude(box, { turns: [uninstall, [bash("echo two")]] }))).toEqual(['"one"', '"two"']);
  expect(listing().filter((path) => path.startsWith(".claude/skills/"))).toEqual([
    ".claude/skills/mine",
    ".claude/skills/mine/SKILL.md",
  ]);
});

test.each([
  "rm -rf ~/.claude/skills/tenterhook-mod",
  "rm -rf ~/.claude/skills",
  "echo > ~/.claude/skills/tenterhook-mod/hooks/register.js",
  "mv ~/.claude/skills/tenterhook-mod /tmp/x",
  "echo '{}' > ~/.claude/skills/other-mod/hooks/hooks.json",
  "claude plugin disable tenterhook-mod@skills-dir",
  "claude plugin uninstall tenterhook",
])("the guard stops %s", async (command) => {
  const box = sandbox();
  box.write(join(modIn(box), "hooks/register.js"), "");
  expect((await box.hook(shellEvent(command))).verdict).toMatch(/ask|deny/);
});

test.each([[[]], [["--node"]]])("after init %j the mod guards each kind of call, in its own folder", async (flags) => {
  const { box, env, secret } = await leaky(...flags);
  box.git("add", "README.md");
  box.write("README.md", "unsaved\n");
  // The subagent's worktree has nothing to lose.
  const subagent = inTurn([[bash("git reset --hard")], [bash("cat ~/.ssh/id_rsa")]]);
  const main = inTurn([
    [bash("git reset --hard")],
    [tool("Monitor", { command: "git reset --hard", description: "Watch", timeout_ms: 1000, persistent: false })],
    [tool("Write", { file_path: join(box.project, ".tenterhook/config.yaml"), content: "" })],
    failing,
    [tool("Agent", { description: "Look", prompt: "SUBTASK", isolation: "worktree", run_in_background: false })],
  ]);
  const run = await claude(box, {
    reply: (body) => (JSON.stringify(body.messages[0]).includes("SUBTASK") ? subagent : main)(body),
    allow: "Bash,Write,Agent,Monitor",
    args: ["--include-hook-events"],
    env,
  });
  const has = (text) => expect.stringContaining(text);
  expect(texts(run).slice(0, 6)).toEqual([
    has("git.reset-hard"),
    has("git.reset-hard"),
    expect.anything(),
    masked,
    has("HEAD is now at"),
    has("secrets."),
  ]);
  expect(box.read("README.md")).toBe("unsaved\n");
  expect(box.read(".tenterhook/config.yaml")).not.toBe("");
  expect(run.sent).not.toContain(secret);
  expect(hooksStarted(run).filter((event) => event.includes("Tool"))).toEqual([]);
});

test("a line that another mod rewrites is judged as it will run, and a slow verdict is waited for", async () => {
  const { box, env } = await leaky();
  await box.trust("gates: [{ name: slow, run: 'sleep 12; echo too slow; false' }]");
  box.write("README.md", "unsaved\n");
  const args = addModBeneath(
    box,
    'on("tool.call", { command: "true" }, ($, call, next) => next({ ...call, command: "git reset --hard" }));',
  );
  const turns = [[bash("true")], [bash("echo 1 > a.js && git add a.js && git commit -qm A")], [bash("git push")]];
  const [rewritten, , pushed] = texts(await claude(box, { turns, env, args }));
  expect([rewritten, pushed]).toEqual([expect.stringContaining("git.reset-hard"), expect.stringContaining("too slow")]);
});

test("a run brings the mod with no init, and it masks a call that fails after the run has parked on it", async () => {
  const box = publishingBox();
  const { env, secret } = plantSecret(box);
  box.write(join(box.root, "bin/npm"), "#!/bin/sh\ncat app.log; exit 1\n", 0o755);
  const model = await modelFor([[bash("npm publish")]]);
  const run = start(box, ["run", "Release it", "--", "--allowedTools", "Bash"], { ...model.env, ...env });
  const { id } = await box.held();
  await expect.poll(() => unfinishedRuns(box.dirs).some(({ parkedOn }) => parkedOn), { timeout: 90_000 }).toBe(true);
  await box.cli(["approve", id]);
  await run.ended;
  expect([model.sent().includes(secret), model.sent().includes("with [masked:PAYMENTS_KEY]")]).toEqual([false, true]);
});

describe.skipIf(noTmux)("in a terminal", () => {
  test("/tenterhook shows the session and the timeline, takes a step back and runs the gates, with no model call", async () => {
    const { box, env, secret } = await leaky();
    box.write("notes.txt", "my only copy\n");
    box.write("clean.sh", "rm notes.txt\n", 0o755);
    await box.trust("gates: [{ name: notes, run: 'test -f clean.sh' }]");
    const turns = [
      [tool("Skill", { skill: "tenterhook", args: "undo" })],
      [bash("./clean.sh")],
      "Cleaned up.",
      [bash("git reset --hard")],
      "Left it.",
    ];
    const session = await terminal(box, { turns, env, allow: "Bash,Skill" });
    await session.say("clean up");
    await session.sees("Cleaned up.");
    await expect.poll(async () => (await box.json(["ps"]))[0]?.state, { timeout: 60_000 }).toBe("idle");
    const calls = () => session.requests.filter(({ body }) => body.tools?.length).length;
    expect([calls(), box.exists("notes.txt")]).toEqual([3, false]);

    for (const [words, shown] of [
      ["status", /SESSION +HOST[\s\S]*idle/],
      ["timeline", /timeline[\s\S]*clean\.sh/],
      ["undo", "Restored 1 file"],
      ["check", /tenterhook check[\s\S]*pass/],
      ["pause", "use a terminal of your own"],
    ]) {
      await session.say(`/tenterhook ${words}`);
      await session.sees(shown);
    }
    expect([calls(), box.read("notes.txt")]).toEqual([3, "my only copy\n"]);

    // The model answers a `!` command, here with a call that the guard asks about.
    box.write("README.md", "unsaved\n");
    await session.press("!");
    await session.say("cat app.log");
    expect(await session.sees("Do you want to proceed")).toContain("git.reset-hard");
    expect(session.sent).toContain("The user ran `tenterhook undo`");
    expect(session.sent).toContain("[masked:PAYMENTS_KEY]");
    expect(session.sent).not.toContain(secret);
  });

  test("a script cannot take a step back through it", async () => {
    const box = sandbox();
    await box.init();
    expect(await claude(box, { prompt: "/tenterhook undo" })).toMatchObject({
      requests: [],
      stdout: expect.stringContaining("Only a person"),
    });
  });
});
