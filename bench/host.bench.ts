import { rmSync } from "node:fs";
import { join } from "node:path";
import { modFolder } from "../src/hosts/paths.ts";
import { bash, claude, hostModules } from "../test/support/claude.ts";
import { createSandbox } from "../test/support/sandbox.ts";
import { median, report } from "./measure.ts";
import { fill, scaled } from "./tree.ts";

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
  "Tenterhook without the mod": async (box) => {
    await box.init();
    rmSync(modFolder(box.env), { recursive: true });
  },
};

interface Case {
  title: string;
  /** Each differs, so that no verdict can be remembered, and uses only builtins, so that its own time varies little. */
  command(index: number): string;
  files?: number;
}

const echo: Case = {
  title: "one Bash call",
  command: (index) => `test -f src/file-${index}.ts || echo "missing ${index}"`,
};

const manyFiles = scaled(50_000);

const rewrite: Case = {
  title: `one Bash call that rewrites a file among ${manyFiles.toLocaleString("en")}`,
  command: (index) => `echo "export const value = -${index};" > src/p0/m0/f0.ts`,
  files: manyFiles,
};

/** Commits the files to the first project, and checks them out in the others, which is quicker than committing again. */
function commitFiles([first, ...others]: Box[], files: number): void {
  if (!first) return;
  fill(join(first.project, "src"), files);
  // Packing in the background would run beside the measurement.
  const quietly = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"];
  // As big files they go into one pack, and not into a file each.
  first.git("-c", "core.bigFileThreshold=1", "add", ".");
  first.git(...quietly, "commit", "-qm", "Add files");
  for (const box of others) {
    box.git(...quietly, "fetch", "-q", first.project);
    box.git("reset", "-q", "--hard", "FETCH_HEAD");
  }
}

/** The time from one model request to the next, with one Bash call between them. */
async function callTimes(box: Box, { command }: Case): Promise<number[]> {
  const turns = Array.from({ length: callsPerRun }, (_, index) => [bash(command(index))]);
  const { requests, toolResults } = await claude(box, { turns });
  if (toolResults.length !== callsPerRun || toolResults.some((result: { is_error?: boolean }) => result.is_error))
    throw new Error("A call did not run.");
  const arrivals = requests.filter(({ body }) => body.tools?.length).map(({ at }) => at);
  return arrivals.slice(warmUpCalls + 1).map((at, index) => at - arrivals[index + warmUpCalls]);
}

async function measure(chosen: Case): Promise<void> {
  const routes = Object.entries(setups).map(([name, setup]) => ({
    name,
    setup,
    box: createSandbox(),
    times: [] as number[],
  }));
  try {
    if (chosen.files)
      commitFiles(
        routes.map(({ box }) => box),
        chosen.files,
      );
    for (const { setup, box } of routes) await setup(box);
    for (let round = 0; round < rounds; round++) {
      for (const { box, times } of round % 2 ? routes.toReversed() : routes)
        times.push(...(await callTimes(box, chosen)));
    }
    const timeOf = (name: string): number => median(routes.find((route) => route.name === name)?.times ?? []);
    const added = (name: string): number => timeOf(name) - timeOf("no hook");
    report(`${chosen.title}, with no hook`, timeOf("no hook"), "ms");
    for (const { name } of routes.slice(1)) report(`added by ${name}`, added(name), "ms");
    report("cc-safety-net's added time over Tenterhook's", added("cc-safety-net") / added("Tenterhook"), "x", {
      atLeast: 10,
    });
    const status = await routes.find(({ name }) => name === "Tenterhook")?.box.json(["daemon", "status"]);
    report("the daemon's memory, idle afterwards", status.rssBytes / 2 ** 20, "MB", { atMost: 80 });
  } finally {
    for (const { box } of routes) await box.remove();
  }
}

/** The time that each route adds to a call in the real Claude Code. PARTS=echo or PARTS=rewrite runs only that case. */
export default async function bench(): Promise<void> {
  for (const [name, chosen] of Object.entries({ echo, rewrite }))
    if (process.env.PARTS?.includes(name) ?? true) await measure(chosen);
}
