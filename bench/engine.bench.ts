import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { packageDir } from "../src/lib/self.ts";
import { createSandbox } from "../test/support/sandbox.ts";
import { interleaved, report } from "./measure.ts";

const { createEngine } = await import(join(packageDir, "dist/engine.js"));
const { bash } = await import(join(packageDir, "dist/testing.js"));

/** The least that any caller must do: start the shell in a group that a timeout can end, feed it, and read it. */
async function bare(line: string, box: ReturnType<typeof createSandbox>, event: object): Promise<string> {
  const child = spawn(line, { shell: true, detached: true, cwd: box.project, env: box.env });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  child.stdin.on("error", () => {}).end(JSON.stringify(event));
  await once(child, "close");
  return output;
}

export default async function measure(): Promise<void> {
  const box = createSandbox();
  const event = bash("git status", { cwd: box.project });
  try {
    const loads = [
      ["one shell hook that reads the event", 1, "cat > /dev/null", 400],
      ["ten of them", 10, "cat > /dev/null", 100],
      ["one Node hook", 1, "node -e 0", 40],
    ] as const;
    for (const [what, count, line, rounds] of loads) {
      const lines = Array.from({ length: count }, (_, index) => `${line} # ${index}`);
      const file = box.settings({
        hooks: { PreToolUse: [{ matcher: "Bash", hooks: lines.map((command) => ({ type: "command", command })) }] },
      });
      const engine = createEngine({ projectDir: box.project, env: box.env, files: [file] });
      const ms = await interleaved(
        { bare: () => Promise.all(lines.map((one) => bare(one, box, event))), engine: () => engine.fire(event) },
        rounds,
        rounds / 4,
      );
      report(`The engine adds, to ${what} (${ms.bare.toFixed(1)} ms)`, 100 * (ms.engine / ms.bare - 1), "%", {
        atMost: 10,
      });
      await engine.close();
    }

    const file = box.settings({ hooks: { PreToolUse: [{ hooks: [{ type: "command", command: "true" }] }] } });
    const ms = await interleaved(
      {
        node: () => box.exec([process.execPath, "-e", "0"]),
        simulate: () => box.cli(["simulate", "--settings", file, "--bash", "ls"]),
        map: () => box.cli(["map"]),
      },
      10,
    );
    for (const name of ["simulate", "map"] as const)
      report(`${name}, against starting Node`, ms[name] / ms.node, "x", { atMost: 3 });
  } finally {
    await box.remove();
  }
}
