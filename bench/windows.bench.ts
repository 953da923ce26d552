import { join } from "node:path";
import { isWindows } from "../src/lib/paths.ts";
import { claude, hostModules, tool } from "../test/support/claude.ts";
import { createSandbox } from "../test/support/sandbox.ts";
import { median, report } from "./measure.ts";

type Box = ReturnType<typeof createSandbox>;

const rounds = Number(process.env.ROUNDS ?? 4);
const callsPerRun = 20;
const warmUpCalls = 5;

/** With `args`, so that no shell's start counts against it. */
const peer = {
  type: "command",
  command: process.execPath,
  args: [join(hostModules, "cc-safety-net/dist/bin/cc-safety-net.js"), "hook", "--claude-code"],
};

const setups: Record<string, (box: Box) => unknown> = {
  "no hook": () => {},
  "cc-safety-net": (box) => box.settings({ hooks: { PreToolUse: [{ hooks: [peer] }] } }),
  Tenterhook: (box) => box.init(),
};

/** The calls write a file each, because PowerShell's own start would drown what a hook adds. */
async function callTimes(box: Box, round: number): Promise<number[]> {
  const turns = Array.from({ length: callsPerRun }, (_, index) => [
    tool("Write", { file_path: join(box.project, `file-${round}-${index}.txt`), content: "text\n" }),
  ]);
  const { requests, toolResults } = await claude(box, { turns });
  if (toolResults.length !== callsPerRun || toolResults.some((result: { is_error?: boolean }) => result.is_error))
    throw new Error("A call did not run.");
  const arrivals = requests.filter(({ body }) => body.tools?.length).map(({ at }) => at);
  return arrivals.slice(warmUpCalls + 1).map((at, index) => at - arrivals[index + warmUpCalls]);
}

/** The time added to one call in the real claude.exe. */
export default async function bench(): Promise<void> {
  if (!isWindows) return console.log("  Run it on Windows, or with `npm run test:windows -- bench windows`.");
  const routes = Object.values(setups).map((setup) => ({ setup, box: createSandbox(), times: [] as number[] }));
  try {
    for (const { setup, box } of routes) await setup(box);
    for (let round = 0; round < rounds; round++) {
      for (const { box, times } of round % 2 ? routes.toReversed() : routes)
        times.push(...(await callTimes(box, round)));
    }
    const [alone = 0, withPeer = 0, withOurs = 0] = routes.map(({ times }) => median(times));
    report("one Write call with no hook", alone, "ms");
    report("added by cc-safety-net", withPeer - alone, "ms");
    report("added by Tenterhook", withOurs - alone, "ms");
    report("cc-safety-net's added time over Tenterhook's", (withPeer - alone) / (withOurs - alone), "x", {
      atLeast: 5,
    });
  } finally {
    for (const { box } of routes) await box.remove();
  }
}
