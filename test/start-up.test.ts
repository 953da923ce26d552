import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runDir, startBackoffFile } from "../src/daemon/endpoint.ts";
import { sandbox } from "./support/box.ts";
import { cliPath, shellEvent } from "./support/sandbox.ts";

// Start-up time follows the code that is loaded, and one careless import can double that. `scripts/bundle.ts` decides
// which modules share a file.

async function loadedBy(box, args, stdin = "") {
  const atExit =
    'process.on("exit", () => require("fs").writeFileSync(process.env.LOADED, Object.keys(require.cache).join("\\n")));';
  const preload = box.write("../preload.cjs", atExit);
  const env = { LOADED: join(box.home, "loaded") };
  const { code } = await box.exec([process.execPath, "--require", preload, cliPath, ...args], { stdin, env });
  expect(code).toBe(0);
  const files = box
    .read(env.LOADED)
    .split("\n")
    .filter((file) => file.startsWith(join(cliPath, "..")));
  return { files: files.length, kB: files.reduce((sum, file) => sum + statSync(file).size, 0) / 1000 };
}

test.each([
  [["hook"], { files: 40, kB: 900 }],
  [["log"], { files: 20, kB: 520 }],
  [["undo", "--list"], { files: 22, kB: 380 }],
  [["daemon", "log"], { files: 12, kB: 170 }],
])("%j loads no more than %j", async (args, most) => {
  const box = sandbox();
  // A fresh back-off file keeps a daemon from being started.
  mkdirSync(runDir(box.dirs), { recursive: true });
  writeFileSync(startBackoffFile(box.dirs), "");
  const { files, kB } = await loadedBy(box, args, box.eventText(shellEvent("git log -5 && npm run build | tail")));
  rmSync(startBackoffFile(box.dirs));
  expect(files).toBeGreaterThan(2);
  expect(files).toBeLessThanOrEqual(most.files);
  expect(kB).toBeLessThanOrEqual(most.kB);
});
