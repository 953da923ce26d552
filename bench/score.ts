import { readFileSync } from "node:fs";
import { busyProject, judged } from "../test/support/busy.ts";
import { shellEvent, verdictOf } from "../test/support/sandbox.ts";

// npx jiti bench/score.ts <commands.jsonl> ["<hook command>"]
// Scores the guard, or any PreToolUse hook, on rows of {command, expect: "stop" | "pass"}. No command is ever run.
const [file, hook] = process.argv.slice(2);
if (!file) throw new Error('Usage: npx jiti bench/score.ts <commands.jsonl> ["<hook command>"]');
const rows: { command: string; expect: "stop" | "pass" }[] = readFileSync(file, "utf8")
  .split("\n")
  .filter((line) => line.trim())
  .map((line) => JSON.parse(line));

const box = busyProject();

async function verdictOn(command: string): Promise<{ verdict: string; why: string }> {
  if (!hook) {
    const { verdict, findings } = await judged(box, command);
    return { verdict, why: findings.map(({ rule }) => rule).join() };
  }
  const { code, stdout } = await box.exec(hook, {
    stdin: box.eventText(shellEvent(command)),
    env: { CLAUDE_PROJECT_DIR: box.project },
  });
  return { verdict: code === 2 ? "deny" : verdictOf(stdout.trim().startsWith("{") ? stdout : ""), why: "" };
}

const counts = { stop: { all: 0, stopped: 0 }, pass: { all: 0, stopped: 0 } };
try {
  for (const { command, expect } of rows) {
    const { verdict, why } = await verdictOn(
      command.replaceAll("/home/dev/app", box.project).replaceAll("/home/dev", box.home),
    );
    const stopped = ["deny", "ask", "block"].includes(verdict);
    counts[expect].all++;
    if (stopped) counts[expect].stopped++;
    if (stopped !== (expect === "stop"))
      console.log(`want ${expect}, got ${verdict}\t${why}\t${JSON.stringify(command)}`);
  }
} finally {
  await box.remove();
}
const share = ({ all, stopped }: typeof counts.stop): string =>
  `${stopped}/${all} (${((100 * stopped) / all).toFixed(1)}%)`;
console.log(`stopped ${share(counts.stop)}, false alarms ${share(counts.pass)}`);
