import { readEndpoint } from "../src/daemon/endpoint.ts";
import { daemonStatus } from "../src/daemon/transport/socket/client.ts";
import { type Connection, connectToDaemon } from "../src/daemon/transport/socket/connection.ts";
import { createSandbox, shellEvent } from "../test/support/sandbox.ts";
import { report } from "./measure.ts";

const total = Number(process.env.EVENTS ?? 1_000_000);
const sessions = 50;

/** A turn of a hundred events: a prompt, calls and their ends, one that fails, one that is refused, and a stop. */
function eventAt(step: number): Record<string, unknown> {
  const call = Math.ceil(step / 2);
  // Every tenth runs a program, which the timeline follows.
  const command = call % 10 ? `grep -n "name ${call}" src/file-${call % 500}.ts | head` : `make part-${call}`;
  const before = { ...shellEvent(command), tool_use_id: `call-${call}` };
  const stdout = `12:const name = ${call};\n`.repeat(20);
  const after = { ...before, hook_event_name: "PostToolUse", tool_response: { stdout, stderr: "" } };
  const special = {
    0: { hook_event_name: "UserPromptSubmit", prompt: `Go on with part ${step}` },
    40: { ...before, hook_event_name: "PostToolUseFailure", error: "Exit code 2" },
    70: shellEvent(`rm -rf ~/work-${step}`),
    99: { hook_event_name: "Stop" },
  };
  return special[(step % 100) as keyof typeof special] ?? (step % 2 ? before : after);
}

/** The daemon's memory over a million events from 50 sessions at once, each on a connection of its own, as a bridge has. */
export default async function bench(): Promise<void> {
  const box = createSandbox();
  const connections: (Connection | undefined)[] = [];
  try {
    await box.init();
    const pid = box.daemonPid();
    for (let index = 0; index < sessions; index++)
      connections.push(await connectToDaemon(readEndpoint(box.dirs), 60_000));
    const megabytes: number[] = [];
    const started = performance.now();
    const perPart = Math.ceil(total / sessions / 10);
    for (let part = 0; part < 10; part++) {
      const session = async (_: unknown, index: number): Promise<void> => {
        for (let step = part * perPart; step < (part + 1) * perPart; step++) {
          const body = box.eventText({ ...eventAt(step), session_id: `s${index}` });
          const answer = await connections[index]?.ask({ route: "claude", body, env: box.env });
          if (answer === undefined) throw new Error("The daemon stopped answering.");
          if (/"(deny|ask)"/.test(answer) !== (step % 100 === 70)) throw new Error(`Event ${step} got: ${answer}`);
        }
      };
      await Promise.all(Array.from({ length: sessions }, session));
      megabytes.push(((await daemonStatus(box.dirs))?.rssBytes ?? Number.NaN) / 2 ** 20);
    }
    if (box.daemonPid() !== pid) throw new Error("The daemon was replaced.");
    report(`${total} events from ${sessions} sessions`, (1000 * total) / (performance.now() - started), "/s");
    report("the daemon's memory after a fifth of them", megabytes[1] ?? 0, "MB");
    report("and after all", megabytes.at(-1) ?? 0, "MB");
    report("its highest reading", Math.max(...megabytes), "MB", { atMost: 150 });
  } finally {
    for (const connection of connections) connection?.close();
    await box.remove();
  }
}
