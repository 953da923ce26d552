import { join } from "node:path";
import { bash, claude, hostModules } from "../test/support/claude.ts";
import { createSandbox } from "../test/support/sandbox.ts";
import { median, report } from "./measure.ts";

type Box = ReturnType<typeof createSandbox>;

const rounds = Number(process.env.ROUNDS ?? 16);
const callsPerRun = 40;
const warmUpCalls = 5;

const hookedBy = (command: string) => (box: Box) =>
  box.settings({ hooks: { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command }] }] } });

export const peerCommand = `node ${join(hostModules, "cc-safety-net/dist/bin/cc-safety-net.js")} hook --claude-code`;

const setups: Record<string, (box: Box) => unknown> = {
  "no hook": () => {},
  "/bin/true": hookedBy("/bin/true"),
  "cc-safety-net": hookedBy(peerCommand),
  Tenterhook: (box) => box.init(),
  "Tenterhook with a config that needs PostToolBatch": async (box) => {
    await box.trust("batch: { maxFiles: 20 }");
    await box.init();
  },
  "Tenterhook --direct": (box) => box.init("--direct"),
};

/** The time from one model request to the next, with one Bash call between them. */
async function callTimes(box: Box): Promise<number[]> {
  // Shell builtins, so that the call's own time varies little. Each differs, so that no verdict can be remembered.
  const turns = Array.from({ length: callsPerRun }, (_, index) => [
    bash(`test -f src/file-${index}.ts || echo "missing ${index}"`),
  ]);
  const { requests, toolResults } = await claude(box, { turns });
  if (toolResults.length !== callsPerRun || toolResults.some((result: { is_error?: boolean }) => result.is_error))
    throw new Error("A call did not run.");
  const arrivals = requests.filter(({ body }) => body.tools?.length).map(({ at }) => at);
  return arrivals.slice(warmUpCalls + 1).map((at, index) => at - arrivals[index + warmUpCalls]);
}

/** The time that each route adds to one Bash call in the real Claude Code. */
export default async function bench(): Promise<void> {
  const routes = Object.entries(setups).map(([name, setup]) => ({
    name,
    setup,
    box: createSandbox(),
    times: [] as number[],
  }));
  try {
    for (const { setup, box } of routes) await setup(box);
    for (let round = 0; round < rounds; round++) {
      for (const { box, times } of round % 2 ? routes.toReversed() : routes) times.push(...(await callTimes(box)));
    }
    const timeOf = (name: string): number => median(routes.find((route) => route.name === name)?.times ?? []);
    const added = (name: string): number => timeOf(name) - timeOf("no hook");
    report("one Bash call with no hook", timeOf("no hook"), "ms");
    for (const { name } of routes.slice(1)) report(`added by ${name}`, added(name), "ms");
    report("cc-safety-net's added time over Tenterhook's", added("cc-safety-net") / added("Tenterhook"), "x", {
      atLeast: 10,
    });
    report("and over that of --direct", added("cc-safety-net") / added("Tenterhook --direct"), "x", { atLeast: 20 });
    const status = await routes.find(({ name }) => name === "Tenterhook")?.box.json(["daemon", "status"]);
    report("the daemon's memory, idle afterwards", status.rssBytes / 2 ** 20, "MB", { atMost: 80 });
  } finally {
    for (const { box } of routes) await box.remove();
  }
}
