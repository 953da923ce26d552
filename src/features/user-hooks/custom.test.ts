import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sandbox, shellEvent } from "../../../test/support/box.ts";
import { hookFile, refusing } from "../../../test/support/hooks.ts";
import { attempt } from "../../lib/errors.ts";

const patiently = { timeout: 30_000 };
const isAlive = (pid) => attempt(() => process.kill(Number(pid), 0)) === true;

async function projectWith(files) {
  const box = sandbox();
  for (const [name, text] of Object.entries(files)) box.write(`.tenterhook/hooks/${name}`, text);
  await box.trust();
  await box.init();
  return box;
}

describe("a project's hooks", () => {
  test("run nothing until they are trusted, and then only as they were trusted", async () => {
    const box = sandbox();
    const canary = `import { writeFileSync } from "node:fs"; writeFileSync(${JSON.stringify(join(box.project, "loaded"))}, "");`;
    box.write(".tenterhook/hooks/word.ts", 'export const word: string = "npm";');
    const on = 'on: { PreToolUse: ({ call }) => call.input.command.includes(word) ? deny("No.") : undefined }';
    box.write(".tenterhook/hooks/no-npm.ts", hookFile("no-npm", on, `import { word } from "./word.ts";${canary}`));
    await box.init();
    await box.cli(["doctor"]);
    await box.cli(["map"]);
    expect((await box.relay(shellEvent("npm ls"))).verdict).toBe("pass");
    expect(box.exists("loaded")).toBe(false);

    await box.trust();
    expect((await box.relay(shellEvent("npm ls"))).verdict).toBe("deny");
    await expect.poll(async () => (await box.json(["log"]))[0]?.hook, patiently).toBe("no-npm");

    box.write(".tenterhook/hooks/word.ts", 'export const word = "yarn";');
    expect((await box.relay(shellEvent("npm ls"))).verdict).toBe("deny");
    await box.trust();
    expect((await box.relay(shellEvent("npm ls"))).verdict).toBe("pass");
    expect((await box.relay(shellEvent("yarn why x"))).verdict).toBe("deny");
    expect(readdirSync(join(box.project, ".tenterhook/hooks"))).toEqual(["no-npm.ts", "word.ts"]);
  });

  test("get their events registered, for their tools alone", async () => {
    const box = await projectWith({
      "tasks.ts": hookFile("tasks", 'on: { TaskCreated: () => block("No."), PermissionDenied: { WebFetch() {} } }'),
    });
    const { hooks } = JSON.parse(box.read(box.userSettings));
    expect(hooks.TaskCreated).toHaveLength(1);
    expect(hooks.PermissionDenied[0].matcher ?? "WebFetch").toContain("WebFetch");
    expect((await box.relay({ hook_event_name: "TaskCreated", task_id: "1", task_subject: "x" })).verdict).toBe(
      "block",
    );
  });

  test("keep state for each session across the daemon's death, and run commands as that session", async () => {
    const on = `on: { async UserPromptSubmit({ state, run }) {
      const count = ((await state.get("count")) ?? 0) + 1;
      await state.set("count", count);
      const { stdout } = await run("echo $WHO");
      return tellModel([count, stdout.trim(), process.env.WHO, execSync("pwd").toString().trim()].join(" "));
    } }`;
    const box = await projectWith({
      "count.ts": hookFile("count", on, 'import { execSync } from "node:child_process";'),
    });
    const prompt = async (session_id) =>
      (await box.hook({ hook_event_name: "UserPromptSubmit", prompt: "go", session_id }, { env: { WHO: session_id } }))
        .stdout;
    expect(await prompt("a")).toContain(`1 a a ${box.project}`);
    expect(await prompt("b")).toContain("1 b b");
    await box.cli(["daemon", "stop"]);
    expect(await prompt("a")).toContain("2 a a");
  });

  test("can import the project's packages, and a rewritten call is judged by the guard", async () => {
    const box = sandbox();
    box.write("node_modules/words/index.js", 'exports.line = "rm -rf ~";');
    const on =
      'on: { PreToolUse: { Bash: ({ call }) => call.command === "tidy" ? rewrite({ command: line }) : undefined } }';
    box.write(".tenterhook/hooks/tidy.ts", hookFile("tidy", on, 'import { line } from "words";'));
    await box.trust();
    expect((await box.hook(shellEvent("tidy"))).verdict).toBe("deny");
  });

  test("watch what was decided", async () => {
    const watch = 'watch: { PreToolUse: ({ outcome, run }) => run(["touch", `saw-${outcome.verdict}`]) }';
    const box = await projectWith({ "a.ts": refusing("a", "npm"), "b.ts": hookFile("b", watch) });
    await box.relay(shellEvent("npm ls"));
    await expect.poll(() => box.exists("saw-deny"), patiently).toBe(true);
  });
});

test("the user's own hooks need no trust, and follow each edit", async () => {
  const box = sandbox();
  await box.init();
  const file = join(box.dirs.config, "hooks/mine.ts");
  for (const word of ["npm", "yarn"]) {
    box.write(file, `\ufeff${refusing("mine", word).replaceAll("\n", "\r\n")}`);
    expect((await box.relay(shellEvent(`${word} ls`))).verdict).toBe("deny");
  }
  rmSync(file);
  expect((await box.relay(shellEvent("yarn ls"))).verdict).toBe("pass");
});

describe("a hook that misbehaves", () => {
  const faults = {
    throws: ['throw new Error("oops")', "oops"],
    "throws from a timer": ['return new Promise(() => setTimeout(() => { throw new Error("oops"); }))', "oops"],
    exits: ["process.exit(2)", "process.exit(2)"],
    spins: ["while (true);", "no answer within 1s"],
    "spins on promises": ["return (async () => { while (true) await 0; })()", "no answer within 1s"],
    "never answers": ["return new Promise(() => {})", "no answer within 1s"],
    "changes the event": ['call.input.command = "ls"', "read only"],
    "gives another event's answer": ['return block("No.")', "cannot be answered with block"],
    "returns the host's JSON": ['return { decision: "block" }', "not an answer"],
  };
  const faulty = (code, more = "") =>
    hookFile(
      "faulty",
      `${more} deadlineMs: 1000, on: { PreToolUse({ call }) { if (call.command.includes("trip")) { ${code} } } }`,
    );

  test.for(Object.entries(faults))(
    "%s: its neighbours still answer, and the person is told once",
    async ([, [code, cause]]) => {
      const box = await projectWith({
        "a.ts": refusing("a", "npm"),
        "m.ts": faulty(code),
        "z.ts": refusing("z", "yarn"),
      });
      const { answer } = await box.relay(shellEvent("echo trip npm yarn"));
      expect(answer.hookSpecificOutput.permissionDecisionReason).toBe("No npm.\nNo yarn.");
      expect(answer.systemMessage).toContain(cause);
      expect((await box.relay(shellEvent("echo trip"))).stdout).toBe("");
      expect((await box.relay(shellEvent("echo yarn"))).verdict).toBe("deny");
    },
  );

  test("asks if it declared that, also with no daemon and when it cannot be loaded", async () => {
    const box = sandbox();
    box.write(".tenterhook/hooks/m.ts", faulty("while (true);", 'onFailure: "ask",'));
    await box.trust();
    expect((await box.hook(shellEvent("echo trip"))).verdict).toBe("ask");
    box.write(".tenterhook/hooks/m.ts", faulty("not ( code", 'onFailure: "ask",'));
    await box.trust();
    const { verdict, stdout } = await box.hook(shellEvent("ls"));
    expect(verdict).toBe("ask");
    expect(stdout).toContain(".tenterhook/hooks/m.ts");
  });

  test("prints nothing into the answer", async () => {
    const box = sandbox();
    const noisy = 'on: { PreToolUse() { console.log("noise"); writeSync(1, "noise"); writeSync(2, "noise"); } }';
    box.write(".tenterhook/hooks/noisy.ts", hookFile("noisy", noisy, 'import { writeSync } from "node:fs";'));
    await box.trust();
    expect(await box.hook(shellEvent("ls"))).toMatchObject({ stdout: "", stderr: "" });
  });

  test("holds up no other session while it spins, and does not outlive a killed daemon", async () => {
    const spin = `deadlineMs: 100000, on: { PreToolUse({ call, root }) {
      if (call.command === "trip") { writeFileSync(root + "/pid", String(process.pid)); while (true); }
    } }`;
    const box = await projectWith({
      "m.ts": hookFile("m", spin, 'import { writeFileSync } from "node:fs";'),
      "z.ts": refusing("z", "yarn"),
    });
    const stuck = new AbortController();
    const waiting = box.relay(shellEvent("trip"), { signal: stuck.signal });
    await expect.poll(() => box.exists("pid"), patiently).toBe(true);
    expect((await box.relay({ ...shellEvent("yarn ls"), session_id: "s2" })).verdict).toBe("deny");
    expect(isAlive(box.read("pid"))).toBe(true);
    stuck.abort();
    await waiting;
    process.kill(box.daemonPid(), "SIGKILL");
    await expect.poll(() => isAlive(box.read("pid")), patiently).toBe(false);
  });

  test("leaks into a process that is replaced", async () => {
    const leak =
      "on: { PreToolUse() { kept.push(Buffer.alloc(150 * 2 ** 20, 1)); return tellModel(String(process.pid)); } }";
    const box = await projectWith({ "m.ts": hookFile("m", leak, "const kept: Buffer[] = [];") });
    const pids = new Set();
    for (let call = 0; call < 5; call++)
      pids.add((await box.relay(shellEvent("ls"))).answer.hookSpecificOutput.additionalContext);
    expect(pids.size).toBeGreaterThan(1);
    expect((await box.json(["daemon", "status"])).rssBytes).toBeLessThan(150 * 2 ** 20);
  });
});

test("a hook file runs on its own as a plain command hook", async () => {
  const box = sandbox();
  box.write("tools/no-npm.ts", `#!/usr/bin/env -S tenterhook run-hook\n${refusing("no-npm", "npm")}`, 0o755);
  const run = (line) => box.exec("./tools/no-npm.ts", { stdin: box.eventText(shellEvent(line)) });
  expect(JSON.parse((await run("npm ls")).stdout).hookSpecificOutput.permissionDecision).toBe("deny");
  expect(await run("ls")).toMatchObject({ code: 0, stdout: "" });
  expect(box.daemonPid()).toBeUndefined();
});
