import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { removeAbandonedCopies } from "../src/features/gates/checks/copy.ts";
import { isRunning } from "../src/lib/process/process.ts";
import { gatedProject } from "./support/gated.ts";

const patiently = { timeout: 60_000 };
const start = { hook_event_name: "SessionStart", source: "startup" };
const stop = { hook_event_name: "Stop" };
const copiesIn = (box) => readdirSync(join(box.dirs.state, "copies"));
const pidsIn = (box) => (box.exists("../pids") ? box.read("../pids").split("\n").filter(Boolean).map(Number) : []);

test("a daemon that is killed while a check runs in a copy leaves no process, and the stop is still judged", async () => {
  const hangsOnce = 'test "$PWD" = "$HOME/app" || test -e "$HOME/pids" || { echo $$ > "$HOME/pids"; sleep 600; }';
  const { box } = await gatedProject({ run: `${hangsOnce}; ./check.sh` });
  await box.init();
  await box.relay(start);
  box.write("status", "bad");
  box.write("check.sh", "exit 0");
  const stopping = box.relay(stop);
  await expect.poll(() => pidsIn(box), patiently).toHaveLength(1);
  process.kill(box.daemonPid(), "SIGKILL");

  expect((await stopping).answer.reason).toContain("passes only with this change");
  await expect.poll(() => isRunning(pidsIn(box)[0]), patiently).toBe(false);
  expect([copiesIn(box), box.read("check.sh"), box.read("status")]).toEqual([[], "exit 0", "bad"]);
});

test("a check that passes leaves no process, and has the session's umask and limits, not the daemon's", async () => {
  const detach = `node -e 'const c = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); c.unref(); console.log(c.pid + "")'`;
  const run = `sleep 600 & echo $! > ../pids; ${detach} >> ../pids; { umask; ulimit -n; } > ../limits`;
  const { box } = await gatedProject({ run });
  await box.init();
  await box.relay(start);
  box.write("a.txt", "1");
  await box.exec(`umask 077; ulimit -S -n 321; ${box.registered("Stop").command}`, { stdin: box.eventText(stop) });
  expect(box.read("../limits")).toBe("0077\n321\n");
  await expect.poll(() => pidsIn(box).map((pid) => isRunning(pid)), patiently).toEqual([false, false]);
});

test("a check that wrecks its copy leaves the user's files and packages alone, and a copy that is left over is removed", async () => {
  const wreck =
    'test "$PWD" = "$HOME/app" || { rm -rf node_modules/* link; git commit -qam Wreck; echo wrecked > status; }';
  const files = { ".gitignore": "node_modules\n", "node_modules/a/index.js": "kept", "a.test.js": "old" };
  const { box, session } = await gatedProject({ run: wreck, files });
  await box.exec('ln -s "$PWD/status" link');
  const agent = await session();
  await agent.write("a.test.js", "new");
  expect(await agent.stop()).toEqual({});
  expect([box.read("node_modules/a/index.js"), box.read("link"), box.git("log", "--format=%s")]).toEqual([
    "kept",
    "ok\n",
    "Gate\nStart\n",
  ]);

  box.write(join(box.dirs.state, "copies/left/app/.env"), "A=1");
  await removeAbandonedCopies(box.dirs);
  expect(copiesIn(box)).toEqual([]);
});

test("with no room for a copy, a changed test is not verified and the session goes on", async ({ skip }) => {
  const { box, session } = await gatedProject({ files: { "a.test.js": "old", "large.bin": "x".repeat(2 ** 20) } });
  const disk = join(box.dirs.state, "copies");
  mkdirSync(disk);
  skip(
    spawnSync("mount", ["-t", "tmpfs", "-o", "size=256k", "tmpfs", disk]).status !== 0,
    "this user cannot mount a small disk",
  );
  onTestFinished(() => void spawnSync("umount", ["-l", disk]));
  const agent = await session();
  await agent.write("a.test.js", "new");
  expect((await agent.stop()).reason).toMatch(/could not be run as it was.*no space/);
  expect((await agent.stop()).decision).toBeUndefined();
  expect([(await agent.state()).status, copiesIn(box)]).toEqual(["needs review", []]);
});
