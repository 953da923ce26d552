import { readFileSync } from "node:fs";
import { createSandbox } from "../test/support/sandbox.ts";
import { interleaved, report } from "./measure.ts";

type Box = ReturnType<typeof createSandbox>;

const stop = { hook_event_name: "Stop" };
const prompt = { hook_event_name: "UserPromptSubmit", prompt: "go" };

async function withGate(
  run: string,
  prepare: (box: Box) => unknown,
  measure: (box: Box) => Promise<void>,
): Promise<void> {
  const box = createSandbox();
  try {
    await box.trust(JSON.stringify({ gates: [{ name: "tests", run, retry: false }] }));
    await prepare(box);
    await box.exec("git add -A && git -c gc.auto=0 commit -qm Files && sleep 1 && git status");
    await box.init();
    await box.relay({ hook_event_name: "SessionStart", source: "startup" });
    await measure(box);
  } finally {
    await box.remove();
  }
}

function stopsAmong(files: number): Promise<void> {
  const fill = (box: Box): void => {
    for (let index = 0; index < files; index++) box.write(`src/m${index % 500}/f${index}.ts`, `// ${index % 997}\n`);
  };
  return withGate("true", fill, async (box) => {
    let edits = 0;
    const times = await interleaved(
      {
        status: () => box.exec(["git", "status"]),
        changed: () => box.write("src/m0/f0.ts", `// edit ${edits++}\n`) && box.relay(stop),
        unchanged: () => box.relay(stop),
        prompt: () => box.relay(prompt),
      },
      15,
    );
    const among = `${files.toLocaleString("en")} files`;
    report(`git status, ${among}`, times.status, "ms");
    report(
      "  a stop on the unchanged tree, over that",
      times.unchanged / times.status,
      "x",
      files < 50_000 ? {} : { atMost: 2 },
    );
    report("  a prompt, over that", times.prompt / times.status, "x");
    report("  a stop after an edit, with a check that does nothing, over that", times.changed / times.status, "x");
  });
}

/** Linux keeps each process's peak. */
const peakMb = (pid: number | undefined): number =>
  Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)?.[1]) / 1024;

function flood(what: string, source: string): Promise<void> {
  const run = `${source} | head -c 500000000; false`;
  return withGate(
    run,
    () => {},
    async (box) => {
      box.write("edited", "1");
      const { verdict, ms } = await box.relay(stop);
      if (verdict !== "block") throw new Error("The stop was not refused.");
      report(`the daemon's peak memory, with a check that prints 500 MB ${what}`, peakMb(box.daemonPid()), "MB", {
        atMost: 150,
      });
      report("  that stop, over the same output into cat", ms / (await box.exec(`(${run}) | cat > /dev/null`)).ms, "x");
    },
  );
}

export default async function bench(): Promise<void> {
  for (const files of [500, 50_000]) await stopsAmong(files);
  await flood("of log", "yes 'GET /health 200 in 3 ms, and all is well with the server'");
  await flood("of failures", "yes '✖ not ok: the same failure again'");
  await flood("on one line", "cat /dev/zero");
}
