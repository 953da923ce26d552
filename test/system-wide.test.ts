import { readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findProgram } from "../src/lib/process/programs.ts";
import { sandbox, shellEvent, verdictOf } from "./support/box.ts";
import { copyPackage } from "./support/package.ts";

/** The package as `npm install --global` leaves it, readable by everyone. */
async function installGlobally(box) {
  const folder = copyPackage(join(box.root, "lib/tenterhook"));
  await box.exec(["chmod", "-R", "a+rX", box.root]);
  return { folder, cli: [process.execPath, join(folder, "dist/cli.cjs")] };
}

test("running a command writes nothing into the installed package", async () => {
  const box = sandbox();
  const { folder, cli } = await installGlobally(box);
  const files = () => readdirSync(folder, { recursive: true }).sort();
  const before = files();
  for (const args of [["--help"], ["explain", "ls"]]) expect((await box.exec([...cli, ...args])).code).toBe(0);
  expect(files()).toEqual(before);
});

const canSwitchUser = process.getuid?.() === 0 && findProgram("setpriv", process.env);

test.skipIf(!canSwitchUser)("after root has run a system-wide install, another user can run init", async () => {
  // Root's home, where sandboxes usually go, is closed to other users.
  const box = sandbox({ parent: tmpdir() });
  const { cli } = await installGlobally(box);
  expect((await box.exec([...cli, "--help"], { env: { HOME: box.root } })).code).toBe(0);

  await box.exec(["chown", "-R", "65534:65534", box.home, box.env.TMPDIR]);
  const asUser = (words, options = {}) =>
    box.exec(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", ...words], options);
  onTestFinished(() => asUser([...cli, "daemon", "stop"]));
  expect(await asUser([...cli, "init", "--yes"])).toMatchObject({ code: 0 });

  const stdin = box.eventText(shellEvent("tenterhook pause"));
  const { stdout } = await asUser(["sh", "-c", box.registered("PreToolUse").command], { stdin });
  expect(verdictOf(stdout)).toBe("deny");
});
