import { cpSync, readdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { stopDaemons } from "../src/daemon/transport/socket/client.ts";
import { now } from "../src/features/timeline/api.ts";
import { closeStore, databaseFile } from "../src/features/timeline/store/database.ts";
import { openWorkspace } from "../src/runtime/workspace.ts";
import { createSandbox, shellEvent } from "../test/support/sandbox.ts";
import { interleaved, report } from "./measure.ts";
import { fill, scaled } from "./tree.ts";

type Box = ReturnType<typeof createSandbox>;

async function inBox(measure: (box: Box) => Promise<void>): Promise<void> {
  const box = createSandbox();
  try {
    await measure(box);
  } finally {
    closeStore(box.dirs);
    await box.remove();
  }
}

/** A call of a program that cannot be read beforehand, with its end. */
async function call(box: Box, work: () => unknown, fields = {}): Promise<void> {
  const event = { ...shellEvent("some-program"), tool_use_id: `toolu_${performance.now()}`, ...fields };
  await box.relay(event);
  work();
  await box.relay({ ...event, hook_event_name: "PostToolUse", tool_response: { stdout: "", stderr: "" } });
}

async function turn(box: Box, fields = {}): Promise<void> {
  await box.relay({ hook_event_name: "UserPromptSubmit", prompt: "go", ...fields });
  await call(box, () => box.write("edited", String(performance.now())), fields);
  await box.relay({ hook_event_name: "Stop", ...fields });
}

const edit = (): Promise<void> =>
  inBox(async (box) => {
    const files = scaled(50_000);
    fill(join(box.project, "src"), files);
    const shadow = { GIT_DIR: join(box.home, "shadow.git"), GIT_WORK_TREE: box.project };
    const saveInShadow = (): Promise<unknown> =>
      box.exec("git add -A && git write-tree", { env: shadow, timeoutMs: 600_000 });
    await box.exec("git init -q", { env: shadow });
    const site = { ...(await openWorkspace(box.project, box.env)), resident: true };
    const first = await interleaved({ ours: () => now(site), shadow: saveInShadow }, 1, 0);
    report(`The first scan of ${files.toLocaleString("en")} files`, first.ours, "ms");
    report("  a shadow repository's first save, over that", first.shadow / first.ours, "x");
    let edits = 0;
    const edited = (save: () => Promise<unknown>) => () => box.write("src/p0/m0/f0.ts", `// ${edits++}\n`) && save();
    const times = await interleaved({ ours: edited(() => now(site)), shadow: edited(saveInShadow) }, 20);
    report("Saving one edit among them", times.ours, "ms");
    report("  a shadow repository's add and write-tree, over that", times.shadow / times.ours, "x", { atLeast: 20 });
    const { scan } = await interleaved({ scan: () => now(site, { scan: true }) }, 3, 1);
    report("  a scan, as without the daemon, over the shadow repository", scan / times.shadow, "x");

    closeStore(box.dirs);
    await box.init();
    await inBox(async (off) => {
      await off.init();
      // The same hooks are registered, so the difference is the timeline's own work.
      const settings = off.read(off.userSettings);
      await off.trust("timeline: false\n");
      off.write(off.userSettings, settings);
      const rewrite = (each: Box) => () => call(each, () => each.write("src/p0/m0/f0.ts", `// ${edits++}\n`));
      const calls = await interleaved(
        { on: rewrite(box), off: rewrite(off), idle: () => call(box, () => {}), idleOff: () => call(off, () => {}) },
        150,
        50,
      );
      report("Added to a call that rewrites a file there", calls.on - calls.off, "ms");
      report("  to one that changes nothing", calls.idle - calls.idleOff, "ms");
    });
    const { list, node } = await interleaved(
      { list: () => box.cli(["undo", "--list"]), node: () => box.exec([process.execPath, "-e", ""]) },
      10,
    );
    report("undo --list with 200 steps, over starting Node", list / node, "x");
  });

const large = (): Promise<void> =>
  inBox((plain) =>
    inBox(async (box) => {
      for (let index = 0; index < scaled(80); index++)
        truncateSync(box.write(`data/${index}.bin`, String(index)), 100 * 2 ** 20);
      for (const each of [plain, box]) await each.init();
      const first = await interleaved({ turn: () => turn(box) }, 1, 0);
      const times = await interleaved({ with: () => turn(box), without: () => turn(plain) }, 15, 1);
      report(`The first turn beside ${scaled(8000)} MiB of untracked files`, first.turn, "ms");
      report("  a later one, over a turn without them", times.with / times.without, "x", { atMost: 2 });
    }),
  );

const sizeOf = (folder: string): number =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).reduce(
    (sum, path) => sum + (statSync(join(folder, path), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );

/** The size of the state folder with the daemon stopped and SQLite's logs emptied, since a log grows and shrinks. */
async function settledSize(box: Box): Promise<number> {
  await stopDaemons(box.dirs);
  for (const file of [databaseFile(box.dirs), join(box.dirs.state, "tenterhook.db")].filter(box.exists)) {
    const database = new Database(file);
    database.exec("pragma busy_timeout = 10000; pragma wal_checkpoint(truncate)");
    database.close();
  }
  return sizeOf(box.dirs.state);
}

const sessions = (): Promise<void> =>
  inBox(async (box) => {
    fill(join(box.project, "data"), scaled(10_000));
    await box.init();
    const empty = await settledSize(box);
    await turn(box);
    const before = await settledSize(box);
    for (let index = 0; index < 10; index++) {
      for (const event of [
        { hook_event_name: "SessionStart", source: "startup" },
        { hook_event_name: "UserPromptSubmit", prompt: "go" },
        { hook_event_name: "Stop" },
        { hook_event_name: "SessionEnd" },
      ])
        await box.relay({ ...event, session_id: `empty-${index}` });
    }
    report(`Saving ${scaled(10_000).toLocaleString("en")} untracked files, once`, (before - empty) / 1e6, "MB");
    report("  ten empty sessions beside them", ((await settledSize(box)) - before) / 1e6, "MB", { atMost: 1 });
  });

/** Linux keeps each process's peak. */
const peakMb = (box: Box): number =>
  Number(readFileSync(`/proc/${box.daemonPid()}/status`, "utf8").match(/VmHWM:\s*(\d+)/)?.[1]) / 1024;

/** Times the seams of a turn, with a gate and checkpoints on, against `git status`. */
const seamsBeside = (what: string, prepare: (box: Box) => unknown) => (): Promise<void> =>
  inBox(async (box) => {
    await box.trust(JSON.stringify({ checkpoint: true, gates: [{ name: "tests", run: "true" }] }));
    await box.exec("git add -A && git commit -qm Config");
    await prepare(box);
    await box.init();
    await box.relay({ hook_event_name: "SessionStart", source: "startup" });
    const { first } = await interleaved({ first: () => turn(box) }, 1, 0);
    const times = await interleaved(
      {
        status: () => box.exec(["git", "status", "--untracked-files=all"]),
        prompt: () => box.relay({ hook_event_name: "UserPromptSubmit", prompt: "go" }),
        unchanged: () => box.relay({ hook_event_name: "Stop" }),
        edit: () => call(box, () => box.write("edited", String(performance.now()))),
        changed: () => box.relay({ hook_event_name: "Stop" }),
      },
      11,
      1,
    );
    report(`git status beside ${what}`, times.status, "ms");
    report("  the first turn, which saves them", first, "ms");
    report("  a prompt, over git status", times.prompt / times.status, "x");
    report("  a stop with no edit, over git status", times.unchanged / times.status, "x");
    report(
      "  a stop after an edit, with a check that does nothing, over git status",
      times.changed / times.status,
      "x",
    );
    report("  the daemon's peak memory", peakMb(box), "MB", { atMost: 150 });
  });

const untracked = seamsBeside(`${scaled(80_000).toLocaleString("en")} untracked files`, (box) =>
  fill(join(box.project, "data"), scaled(80_000)),
);

const nested = seamsBeside(`${scaled(200)} nested repositories`, async (box) => {
  await box.exec("git clone -q . ../seed && mkdir repos");
  for (let index = 0; index < scaled(200); index++)
    cpSync(join(box.home, "seed"), join(box.project, `repos/r${index}`), { recursive: true });
});

const memory = (): Promise<void> =>
  inBox(async (box) => {
    await box.init();
    for (const name of ["one", "two", "three"]) {
      const cwd = join(box.home, name);
      box.git("worktree", "add", "-q", cwd);
      fill(join(cwd, "src"), scaled(200_000));
      const fields = { cwd, session_id: name };
      const rewrite = (): unknown => box.write(join(cwd, "src/p0/m0/f0.ts"), `// ${performance.now()}\n`);
      // A call waits for the first scan, so a quick one shows that it is done.
      while ((await interleaved({ call: () => call(box, rewrite, fields) }, 1, 0)).call > 3000);
    }
    report(
      `The daemon's peak memory, with ${scaled(200_000).toLocaleString("en")} files in each of three worktrees`,
      peakMb(box),
      "MB",
      { atMost: 150 },
    );
  });

/** PARTS=edit,memory runs only those parts. */
export default async function bench(): Promise<void> {
  for (const [name, part] of Object.entries({ edit, large, sessions, untracked, nested, memory }))
    if (process.env.PARTS?.includes(name) ?? true) await part();
}
