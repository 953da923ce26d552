import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { isRunning } from "../src/lib/process/process.ts";
import { createSandbox } from "./support/sandbox.ts";

test("a sandbox goes whole, though a detached process still writes in it", async () => {
  const box = createSandbox();
  box.write("writer.sh", 'echo $$ > pid; for i in $(seq 100000); do mkdir -p "$HOME/state/$i"; done');
  const detach = 'require("child_process").spawn("sh", ["writer.sh"], { detached: true, stdio: "ignore" }).unref()';
  await box.exec([process.execPath, "-e", detach]);
  await vi.waitUntil(() => box.exists("../state/20"), { timeout: 60_000 });
  const pid = Number(box.read("pid"));

  await box.remove();

  await vi.waitUntil(() => !isRunning(pid), { timeout: 60_000 });
  expect(existsSync(box.root)).toBe(false);
});
