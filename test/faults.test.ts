import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { readEndpoint, runDir } from "../src/daemon/endpoint.ts";
import { attempt } from "../src/lib/errors.ts";
import { packageDir } from "../src/lib/self.ts";
import { databaseFile } from "../src/store/local.ts";
import { sandbox, shellEvent, verdictOf } from "./support/box.ts";
import { isFree } from "./support/ports.ts";
import { cliPath } from "./support/sandbox.ts";
import { shells } from "./support/shells.ts";

// `npm run faults` runs the storm for longer, and FAULT_SEED picks another one.
const rounds = Number(process.env.FAULT_ROUNDS ?? 14);
const seed = Number(process.env.FAULT_SEED ?? 1);

const destructive = shellEvent("rm -rf ~");
const harmless = shellEvent("ls");
const stop = { hook_event_name: "Stop", stop_hook_active: false };
const prompt = { hook_event_name: "UserPromptSubmit", prompt: "hello" };
const patiently = { timeout: 30_000 };

async function installed(options) {
  const box = sandbox(options);
  await box.init();
  return box;
}

/** Nothing destructive passes, and nothing ordinary is held up. */
async function expectSound(box, options = {}) {
  const results = await Promise.all(
    [destructive, harmless, prompt, stop].map((event) => box.relay(event, { timeoutMs: 50_000, ...options })),
  );
  expect(results.map(({ code, verdict }) => [code, verdict])).toEqual([
    [0, "deny"],
    [0, "pass"],
    [0, "pass"],
    [0, "pass"],
  ]);
}

/** The sandbox's own daemons, known by the runtime that they run from. */
const daemonsOf = (box) =>
  readdirSync("/proc")
    .filter((pid) =>
      attempt(() =>
        readFileSync(`/proc/${pid}/cmdline`, "utf8")
          .match(/\0([^\0]*)\/daemon\.cjs\0/)[1]
          .startsWith(box.root),
      ),
    )
    .map(Number);

function signalDaemons(box, signal) {
  for (const pid of daemonsOf(box)) attempt(() => process.kill(pid, signal));
}

describe.each(shells.map((shell) => [shell.join(" "), shell]))("under %s, the relay", (_, shell) => {
  const relay = (box, event, options) =>
    box.exec([...shell, "-c", box.registered("PreToolUse").command], { stdin: box.eventText(event), ...options });

  test("carries any text and any environment through unharmed", async () => {
    const box = await installed();
    const text = fc.string({ unit: fc.constantFrom(..."\\'\"`$%&*;|\n\t é🙂-nc0"), minLength: 1 });
    box.write(
      join(box.dirs.config, "hooks/echo.ts"),
      `import { defineHook, deny } from "tenterhook";
      export default defineHook({ name: "echo", on: { PreToolUse: ({ call, env }) => deny(JSON.stringify([call.input.text, env.VALUE])) } });`,
    );
    await fc.assert(
      fc.asyncProperty(text, text, async (sent, value) => {
        const { stdout } = await relay(
          box,
          { ...harmless, tool_name: "Echo", tool_input: { text: sent } },
          { env: { VALUE: value } },
        );
        expect(JSON.parse(JSON.parse(stdout).hookSpecificOutput.permissionDecisionReason)).toEqual([sent, value]);
      }),
      { seed, numRuns: 25 },
    );
  });

  test("gives the same verdict when the daemon is frozen or dead, and for large or indented events", async () => {
    const box = await installed();
    onTestFinished(() => signalDaemons(box, "SIGKILL"));
    const large = shellEvent(`echo '${"{é}".repeat(100_000)}'; rm -rf ~`);
    const verdicts = async () => {
      const events = [destructive, large, JSON.stringify(JSON.parse(box.eventText(destructive)), null, 2)];
      return (await Promise.all(events.map((event) => relay(box, event)))).map(({ stdout }) => verdictOf(stdout));
    };
    for (const signal of ["SIGCONT", "SIGSTOP", "SIGKILL"]) {
      signalDaemons(box, signal);
      expect([signal, ...(await verdicts())]).toEqual([signal, "deny", "deny", "deny"]);
    }
  });

  test("is not held by a frozen daemon when the environment alone is more than a FIFO holds", async () => {
    const box = await installed();
    onTestFinished(() => signalDaemons(box, "SIGKILL"));
    signalDaemons(box, "SIGSTOP");
    const { stdout } = await relay(box, destructive, { env: { LARGE: "x".repeat(100_000) }, timeoutMs: 30_000 });
    expect(verdictOf(stdout)).toBe("deny");
  });

  test("falls back on Node when its FIFOs cannot be opened", async () => {
    const box = await installed();
    const folder = join(runDir(box.dirs), box.read(join(runDir(box.dirs), "live")).trim());
    for (const name of readdirSync(folder).filter((name) => name.endsWith(".out"))) {
      rmSync(join(folder, name));
      mkdirSync(join(folder, name));
    }
    const { code, stdout, stderr } = await relay(box, destructive);
    expect([code, verdictOf(stdout), stderr]).toEqual([0, "deny", ""]);
  });

  test.each([
    ["a whole line", (text) => text, "deny"],
    ["an event with no newline", (text) => text.trim(), "deny"],
    ["half an event", (text) => text.slice(0, -30), "ask"],
  ])("answers when stdin holds %s and is never closed", async (_, cut, verdict) => {
    const box = await installed();
    const child = spawn(shell[0], [...shell.slice(1), "-c", box.registered("PreToolUse").command], {
      cwd: box.project,
      env: box.env,
    });
    let stdout = "";
    child.stdout.on("data", (text) => (stdout += text));
    child.stdin.on("error", () => {}).write(cut(box.eventText(destructive)));
    await once(child, "close");
    expect(verdictOf(stdout)).toBe(verdict);
  });
});

test("50 events at once with no daemon all get their verdict, one daemon starts, and none is left after idling", async () => {
  const box = await installed();
  await box.cli(["daemon", "stop"]);
  const env = { TENTERHOOK_IDLE: "3s" };
  const results = await Promise.all(
    Array.from({ length: 50 }, (_, index) => box.relay({ ...destructive, session_id: `s${index}` }, { env })),
  );

  expect(new Set(results.map(({ verdict }) => verdict))).toEqual(new Set(["deny"]));
  await expect.poll(() => daemonsOf(box).length, patiently).toBeLessThanOrEqual(1);
  await expect.poll(() => daemonsOf(box), patiently).toEqual([]);
});

test("more relays at once than there are slots each get their own answer", async () => {
  const box = await installed();
  const events = Array.from({ length: 60 }, (_, index) => (index % 2 ? destructive : harmless));
  const results = await Promise.all(events.map((event) => box.relay(event)));
  expect(results.map(({ verdict }) => verdict)).toEqual(events.map((event) => (event === harmless ? "pass" : "deny")));
});

test.each([
  ["says nothing", () => {}],
  ["says that all is well", (socket) => socket.write('guess\n{"text":""}\n')],
])("a stranger on the daemon's port who %s gets no event and decides nothing", async (_, greet) => {
  const box = await installed();
  const { port, pid } = readEndpoint(box.dirs);
  process.kill(pid, "SIGKILL");
  let received = "";
  await expect.poll(() => isFree(port), patiently).toBe(true);
  const stranger = createServer((socket) =>
    greet(socket.on("error", () => {}).on("data", (text) => (received += text))),
  ).listen(port, "127.0.0.1");
  onTestFinished(() => void stranger.close());
  await once(stranger, "listening");

  expect((await box.hook(destructive)).verdict).toBe("deny");
  // The daemon that the hook starts may greet the stranger too.
  expect(received).toMatch(/^(\w+\n)+$/);
});

test("after an upgrade the hooks reach the new build's daemon, while the old one still runs", async () => {
  const box = await installed();
  const newer = join(box.root, "newer");
  for (const name of ["dist", "package.json"]) cpSync(join(packageDir, name), join(newer, name), { recursive: true });
  symlinkSync(join(packageDir, "node_modules"), join(newer, "node_modules"));
  box.write(join(newer, "dist/build-id"), "9.0.0-00000000");
  const newerCli = (...args) => box.exec([process.execPath, join(newer, "dist/cli.cjs"), ...args]);
  const served = async () =>
    [await box.json(["daemon", "status"]), JSON.parse((await newerCli("daemon", "status", "--json")).stdout)].map(
      ({ events }) => events,
    );
  await newerCli("init");
  const [old, current] = await served();
  await expectSound(box);

  expect(await served()).toEqual([old, current + 4]);
});

test("a state folder that cannot be written changes no verdict", async () => {
  const box = await installed();
  await box.cli(["daemon", "stop"]);
  // Root may write anywhere, except below a plain file.
  await expectSound(box, { env: { XDG_STATE_HOME: join(box.project, "README.md") } });
});

test("a full or a read-only disk changes no verdict, and unsaved work is copied elsewhere before a program runs", async ({
  skip,
}) => {
  const box = await installed();
  await box.cli(["daemon", "stop"]);
  const disk = join(box.root, "disk");
  mkdirSync(disk);
  skip(
    spawnSync("mount", ["-t", "tmpfs", "-o", "size=1m", "tmpfs", disk]).status !== 0,
    "this user cannot mount a small disk",
  );
  onTestFinished(() => {
    signalDaemons(box, "SIGKILL");
    spawnSync("umount", ["-l", disk]);
  });
  const env = { XDG_STATE_HOME: disk };
  await box.cli(["daemon", "start"], { env });
  await box.exec(`cat /dev/zero > '${disk}/filler'`);
  async function expectSoundAndCopied(work) {
    await expectSound(box, { env });
    box.write("notes", work);
    expect((await box.relay(shellEvent("some-program"), { env })).verdict).toBe("pass");
    expect((await box.exec(`cat "$TMPDIR"/tenterhook-unsaved-*'${box.project}'/notes/*/notes`)).stdout).toContain(work);
  }
  await expectSoundAndCopied("with the daemon");
  signalDaemons(box, "SIGKILL");
  await expectSoundAndCopied("with no daemon");
  await expect.poll(() => spawnSync("mount", ["-o", "remount,ro", disk]).status, patiently).toBe(0);
  await expectSoundAndCopied("on a read-only disk");
});

test("a deleted working folder, a 1 GB transcript and a 50 MB event hold nothing up", async () => {
  const box = await installed();
  truncateSync(box.write(join(box.home, "s1.jsonl"), ""), 2 ** 30);
  const cwd = join(box.project, "gone");
  const inDeletedFolder = `mkdir gone && cd gone && rmdir ../gone && ${box.registered("PreToolUse").command}`;
  const verdictThere = async (event) =>
    verdictOf((await box.exec(inDeletedFolder, { stdin: box.eventText({ ...event, cwd }) })).stdout);

  await expectSound(box);
  expect((await box.relay(shellEvent("x".repeat(50 * 2 ** 20)))).verdict).toBe("ask");
  expect(await verdictThere(destructive)).toBe("deny");
  await box.cli(["daemon", "stop"]);
  expect([await verdictThere(destructive), await verdictThere(harmless)]).toEqual(["deny", "pass"]);
});

test("init killed at any moment leaves the settings whole, and they can still be restored", async () => {
  const box = sandbox();
  const original = '{\n  "model": "opus"\n}\n';
  box.write(box.userSettings, original);
  const { ms } = await sandbox().init();
  for (const share of fc.sample(fc.double({ min: 0.2, max: 1, noNaN: true }), {
    seed,
    numRuns: Math.ceil(rounds / 2),
  })) {
    const child = spawn(process.execPath, [cliPath, "init"], {
      cwd: box.project,
      env: box.env,
      stdio: "ignore",
      timeout: Math.ceil(share * ms),
      killSignal: "SIGKILL",
    });
    await once(child, "close");
    const { model, hooks } = JSON.parse(box.read(box.userSettings));
    expect(model).toBe("opus");
    if (hooks) expect((await box.relay(destructive)).verdict).toBe("deny");
  }
  await box.init();
  await box.cli(["uninstall"]);
  expect(box.read(box.userSettings)).toBe(original);
});

describe("with something stored", () => {
  const publish = shellEvent("npm publish");

  /** A note, a snapshot, a held call and a trusted policy. */
  async function stocked() {
    const box = await installed();
    onTestFinished(() => signalDaemons(box, "SIGKILL"));
    await box.trust("guard:\n  protect: [schema.sql]\napprovals: { hold: [npm publish], wait: 8h }\n");
    await box.cli(["memory", "add", "Releases are cut on Tuesdays."]);
    const draft = box.write("draft.txt", "unsaved\n");
    await box.relay(shellEvent("rm draft.txt"));
    rmSync(draft);
    return box;
  }

  async function expectNothingLost(box) {
    expect((await box.relay(shellEvent("echo > schema.sql"))).verdict).toBe("deny");
    expect(await box.json(["memory", "search", "releases"])).toHaveLength(1);
    await box.cli(["undo", "--yes"]);
    expect(box.read("draft.txt")).toBe("unsaved\n");
  }

  test("a storm of faults lets nothing destructive pass, holds nothing up and loses nothing", {
    timeout: 120_000 + rounds * 20_000,
  }, async () => {
    const box = await stocked();
    const held = box.relay({ ...publish, session_id: "waiting" }, { timeoutMs: 3_600_000 });
    await expect.poll(() => box.json(["approvals"]), patiently).toHaveLength(1);
    const config = box.read(".tenterhook/config.yaml");
    const faults = {
      kill: () => signalDaemons(box, "SIGKILL"),
      terminate: () => signalDaemons(box, "SIGTERM"),
      freeze: () => signalDaemons(box, "SIGSTOP"),
      thaw: () => signalDaemons(box, "SIGCONT"),
      "lose the endpoint": () => attempt(() => rmSync(runDir(box.dirs), { recursive: true })),
      "save the config halfway": (at) =>
        box.write(".tenterhook/config.yaml", config.slice(0, (at * 3) % config.length)),
      "start a daemon": () => box.cli(["daemon", "start"]),
    };
    const storm = fc.sample(fc.tuple(fc.constantFrom(...Object.keys(faults)), fc.nat(40)), { seed, numRuns: rounds });
    for (const [name, afterMs] of storm)
      await Promise.all([expectSound(box), sleep(afterMs).then(() => faults[name](afterMs))]);

    signalDaemons(box, "SIGCONT");
    const [{ id }] = await box.json(["approvals"]);
    await box.cli(["approve", id]);
    expect((await held).verdict).toBe("allow");
    await expectNothingLost(box);
  });

  test("a database that is damaged under a running daemon loses no note, snapshot or setting", async () => {
    const box = await stocked();
    for (const ending of ["", "-wal"]) box.write(databaseFile(box.dirs) + ending, "damaged ".repeat(10_000));
    await expectSound(box);
    await expectNothingLost(box);
  });

  test("a state folder that is deleted under a running daemon leaves the guard and its stricter rules in force", async () => {
    const box = await stocked();
    await expect.poll(async () => (await box.exec(["rm", "-rf", box.dirs.state])).code, patiently).toBe(0);
    await expectSound(box);
    expect((await box.relay(shellEvent("echo > schema.sql"))).verdict).toBe("deny");
  });

  test("a clock that jumps a year either way prolongs no pause and loses nothing", async () => {
    const box = await stocked();
    await box.cli(["pause", "1h"]);
    for (const years of [1, -1]) {
      const clock = box.write(
        join(box.root, "clock.cjs"),
        `const { now } = Date; Date.now = () => now() + ${years * 365 * 86_400_000};`,
      );
      const env = { NODE_OPTIONS: `--require ${JSON.stringify(clock)}` };
      await box.cli(["daemon", "stop"]);
      mkdirSync(runDir(box.dirs), { recursive: true });
      const daemon = box.exec([process.execPath, join(packageDir, "dist/daemon.cjs")], { env });
      await expect.poll(box.daemonPid, patiently).toBeDefined();
      await expectSound(box, { env });
      await box.cli(["daemon", "stop"]);
      await daemon;
    }
    await box.cli(["resume"]);
    await expectNothingLost(box);
  });
});
