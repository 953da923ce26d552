import { readFileSync } from "node:fs";
import { join } from "node:path";
import load from "../src/features/load/index.ts";
import type { Shape } from "../src/features/load/shape.ts";
import { insertShapes, openShapes } from "../src/features/load/shapes.ts";
import status from "../src/features/status/index.ts";
import { currentSessions } from "../src/features/status/sessions.ts";
import type { Signal } from "../src/features/status/signal.ts";
import { packageDir } from "../src/lib/self.ts";
import { answer } from "../src/runtime/answer.ts";
import type { Feature } from "../src/sdk/feature.ts";
import { append } from "../src/store/journal.ts";
import { hostModules } from "../test/support/claude.ts";
import { createSandbox, shellEvent } from "../test/support/sandbox.ts";
import { interleaved, report } from "./measure.ts";

type Box = ReturnType<typeof createSandbox>;

const eventsPerSession = 200;

/** Five running sessions, after ended ones that left this many events over the last six days. */
async function fill(box: Box, events: number): Promise<void> {
  const db = await openShapes(box.dirs);
  const count = events / eventsPerSession;
  for (let number = 0; number < count; number++) {
    const at = Math.round(Date.now() - (2 + (142 * (count - number)) / count) * 3_600_000);
    const owner = { host: "claude", session: `old${number}` };
    const shape = (step: number): Shape => ({
      ...owner,
      at: at + step,
      kind: step % 50 ? "command" : "prompt",
      size: 0,
      hash: "",
    });
    await insertShapes(
      db,
      Array.from({ length: eventsPerSession }, (_, step) => shape(step)),
    );
    const end: Signal = { ...owner, at, project: box.project, is: "end", detail: "ended" };
    append(box.dirs, "status", end);
  }
  await currentSessions(box.dirs);
  await box.init("--statusline");
  for (const session_id of ["s1", "s2", "s3", "s4", "s5"])
    await box.relay({ hook_event_name: "UserPromptSubmit", prompt: "go", session_id });
}

async function statusLine(box: Box): Promise<void> {
  const payload = JSON.parse(readFileSync(join(packageDir, "test/fixtures/payloads/claude/StatusLine.json"), "utf8"));
  const workspace = { current_dir: box.project, project_dir: box.project };
  const transcript_path = box.write("../s1.jsonl", "");
  const stdin = `${JSON.stringify({ ...payload, session_id: "s1", cwd: box.project, workspace, transcript_path })}\n`;
  const render = (command: string, expected: string) => async (): Promise<void> => {
    const { stdout, stderr } = await box.exec(command, { stdin });
    if (!stdout.includes(expected)) throw new Error(`${command} printed: ${stdout}${stderr}`);
  };
  const { ours, peer } = await interleaved(
    {
      ours: render(JSON.parse(box.read(box.userSettings)).statusLine.command, "context 0%"),
      peer: render(`node ${join(hostModules, "ccstatusline/dist/ccstatusline.js")}`, "Opus"),
    },
    20,
  );
  report("the status line as registered", ours, "ms");
  report("ccstatusline", peer, "ms");
  report("ccstatusline's time over Tenterhook's", peer / ours, "x", { atLeast: 10 });
}

/** What the daemon spends on a passing call, after it has answered. */
async function observing(box: Box): Promise<void> {
  const request = { route: "claude", body: box.eventText(shellEvent("ls")), env: box.env };
  const through = (features: Feature[]) => async () => (await answer(request, { resident: true, features })).watch?.();
  const times = await interleaved({ bare: through([]), observed: through([status, load]) }, 2000, 200);
  report("added to a passing call by observing it, after the answer", times.observed - times.bare, "ms");
}

/** The status line against its peer, and `ps` and `load` against a growing store. */
export default async function bench(): Promise<void> {
  const [small, large] = [createSandbox(), createSandbox()];
  try {
    await fill(small, 1000);
    await fill(large, 1_000_000);
    await statusLine(small);
    const ps = (box: Box) => async (): Promise<void> => {
      if ((await box.json(["ps"])).length !== 5) throw new Error("ps did not list the five sessions.");
    };
    const times = await interleaved({
      node: () => small.exec([process.execPath, "-e", ""]),
      small: ps(small),
      large: ps(large),
      load: () => large.cli(["load"]),
    });
    report("ps with a thousand stored events, over starting Node", times.small / times.node, "x", { atMost: 3 });
    report("ps with a million stored events, over a thousand", times.large / times.small, "x", { atMost: 1.1 });
    report("load with a million stored events, over starting Node", times.load / times.node, "x", { atMost: 3 });
    await observing(small);
  } finally {
    for (const box of [small, large]) await box.remove();
  }
}
