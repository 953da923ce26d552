import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { hostModules } from "../test/support/claude.ts";
import { createSandbox, shellEvent } from "../test/support/sandbox.ts";
import { interleaved, report } from "./measure.ts";

type Box = ReturnType<typeof createSandbox>;

const prompt = { hook_event_name: "UserPromptSubmit", prompt: "go" };
const stop = { hook_event_name: "Stop", stop_hook_active: false };

async function inBox<T>(config: string, work: (box: Box) => Promise<T>): Promise<T> {
  const box = createSandbox();
  try {
    box.write(".tenterhook/config.yaml", config);
    await box.init();
    await box.trust();
    return await work(box);
  } finally {
    await box.remove();
  }
}

const source = (functions: number, seed: number): string =>
  Array.from(
    { length: functions },
    (_, index) => `export function f${index}(a:number,b:string[]){if(a>${seed}){return b.map(x=>({x,a}))}return []}\n`,
  ).join("");

async function formatting(box: Box): Promise<void> {
  mkdirSync(join(box.project, "node_modules"));
  symlinkSync(join(hostModules, "prettier"), join(box.project, "node_modules/prettier"));
  box.write(".prettierrc", "{}");
  let seed = 0;
  for (const functions of [20, 200]) {
    const formatted = (how: (file: string) => Promise<unknown>) => async () => {
      await how(box.write("a.ts", source(functions, seed++)));
      if (!box.read("a.ts").includes("(a: number")) throw new Error("The file was not formatted.");
    };
    const { ours, started } = await interleaved(
      {
        ours: formatted((file_path) =>
          box.relay({ hook_event_name: "PostToolUse", tool_name: "Write", tool_input: { file_path } }),
        ),
        started: formatted((file) =>
          box.exec([process.execPath, "node_modules/prettier/bin/prettier.cjs", "--write", file]),
        ),
      },
      12,
      5,
    );
    const what = `an edit of ${functions * 6} lines of TypeScript`;
    report(`Formatting ${what}, through the relay`, ours, "ms");
    report("  faster than starting Prettier for it", started / ours, "x", functions === 20 ? { atLeast: 5 } : {});
  }
}

async function checkpoints(box: Box, files: number): Promise<void> {
  for (let index = 0; index < files; index++) box.write(`src/${index % 100}/${index}.ts`, `${index}\n`);
  box.git("add", ".");
  box.git("-c", "gc.auto=0", "commit", "-qm", "Files");
  let turn = 0;
  const { ours, status } = await interleaved(
    {
      async ours() {
        await box.relay(prompt);
        box.write(`src/${turn}/${turn}.ts`, `turn ${turn++}\n`);
        await box.relay(stop);
      },
      status: () => box.exec(["git", "status", "--porcelain"]),
    },
    8,
    1,
  );
  if (
    (await box.json(["undo", "--list"])).filter(({ kind }: { kind: string }) => kind === "snapshot").length !==
    2 * turn
  )
    throw new Error("A turn has no checkpoint.");
  report(`A turn's prompt and stop with checkpoints, ${files} files`, ours, "ms");
  report("  against one git status", ours / status, "x");
}

/** Features that have nothing to do for an event, and a notification's server that never answers. */
async function staysOutOfTheWay(): Promise<void> {
  const silent = createServer((socket) => socket.on("error", () => {}).unref()).unref();
  await once(silent.listen(0, "127.0.0.1"), "listening");
  const config = `format: auto
context: [{ folder: db, text: No raw SQL. }]
commands: [{ on: PreToolUse, match: Write, run: "true" }]
notify: [{ webhook: "http://127.0.0.1:${(silent.address() as AddressInfo).port}" }]
`;
  await inBox("", (bare) =>
    inBox(config, async (box) => {
      for (const [name, event] of [
        ["A passing Bash call", shellEvent("ls src")],
        ["A stop", stop],
      ] as const) {
        const times = await interleaved({ with: () => box.relay(event), without: () => bare.relay(event) }, 60);
        report(`${name} with automation, against none`, times.with / times.without, "x");
      }
    }),
  );
  silent.close();
}

export default async function bench(): Promise<void> {
  await inBox("format: auto\n", formatting);
  for (const files of [1000, 10_000]) await inBox("checkpoint: true\n", (box) => checkpoints(box, files));
  await staysOutOfTheWay();
}
