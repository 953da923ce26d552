import { spawn } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { signLink } from "../src/features/approvals/links.ts";
import { approvalTables, type HeldCall, listHeld } from "../src/features/approvals/table.ts";
import { decideHeld, holdCall } from "../src/features/approvals/transitions.ts";
import { findProgram } from "../src/lib/process/programs.ts";
import { unfinishedRuns } from "../src/runs/record.ts";
import { openTables } from "../src/store/tables.ts";
import { bash, claude, claudeBin, hostEnv } from "../test/support/claude.ts";
import { inTurn, scriptedModel } from "../test/support/model.ts";
import { freePort } from "../test/support/ports.ts";
import { cliPath, createSandbox, shellEvent } from "../test/support/sandbox.ts";
import { interleaved, median, quantile, report } from "./measure.ts";

type Box = ReturnType<typeof createSandbox>;
type Tap = (held: HeldCall) => Promise<unknown>;

const rounds = Number(process.env.ROUNDS ?? 20);
const holding = "approvals: { hold: [npm publish] }\n";

const configure = (box: Box, text: string): unknown => box.write(join(box.dirs.config, "config.yaml"), text);
const store = (box: Box) => openTables(box.dirs, approvalTables);

async function until<T>(look: () => T | undefined | Promise<T | undefined>): Promise<T> {
  for (const started = Date.now(); Date.now() - started < 60_000; await sleep(10)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error("It never happened.");
}

const heldCall = (box: Box, summary: string): Promise<HeldCall> =>
  until(async () => (await listHeld(await store(box))).find((held) => held.summary === summary));

/** From the tap until the relay that the host waits for has printed its answer and ended. */
async function release(what: string, box: Box, tap: Tap, atMost?: number): Promise<void> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const waiting = box.relay(shellEvent("npm publish"));
    const held = await heldCall(box, "npm publish");
    // A person takes a while, and does not keep step with the hook's looks.
    await sleep(150 + Math.random() * 50);
    const started = performance.now();
    const tapped = tap(held);
    if ((await waiting).verdict !== "allow") throw new Error("The call was not released.");
    times.push(performance.now() - started);
    await tapped;
  }
  report(`${what}, median`, median(times), "ms", { atMost });
  report(`${what}, 95th percentile`, quantile(times, 0.94), "ms", { atMost });
}

async function withServer(box: Box, command: string[], health: string, work: () => Promise<void>): Promise<void> {
  const [program = "", ...args] = command;
  const child = spawn(program, args, { cwd: box.project, env: box.env, stdio: "ignore" });
  try {
    await until(() => fetch(health).catch(() => undefined));
    await work();
  } finally {
    child.kill();
  }
}

async function crowd(box: Box): Promise<void> {
  const db = await store(box);
  const [model] = await listHeld(db, { all: true, limit: 1 });
  const { id, at, machine, state, expiresAt, decidedAt, decidedBy, note, usedAt, usedBy, ...call } = model as HeldCall;
  for (let index = 0; index < 10_000; index++) await holdCall(db, { ...call, fingerprint: `old ${index}`, waitMs: 1 });
  for (let index = 0; index < 20; index++) void box.relay(shellEvent(`npm publish --tag t${index}`));
  await until(async () => (await listHeld(db)).length === 20);
}

async function taps(box: Box): Promise<void> {
  const post =
    (start: string): Tap =>
    async (held) =>
      (await fetch(start + (await signLink(await store(box), held, { approve: true })), { method: "POST" })).text();
  const ntfy = findProgram("ntfy", process.env);
  if (ntfy) {
    const address = `127.0.0.1:${await freePort()}`;
    const config = box.write(
      join(box.root, "ntfy.yml"),
      `listen-http: "${address}"\nvisitor-request-limit-exempt-hosts: 127.0.0.1\n`,
    );
    configure(box, `${holding}notify: [{ ntfy: "http://${address}/agents" }]`);
    await withServer(box, [ntfy, "serve", "--config", config], `http://${address}/v1/health`, () =>
      release("tap to release, by ntfy's reply topic", box, post(`http://${address}/agents-answers?message=`), 200),
    );
    configure(box, holding);
  }
  await release("`approve` to release, with the command's start", box, ({ id }) => box.cli(["approve", id]));
  const port = await freePort();
  const link = post(`http://127.0.0.1:${port}/link/`);
  await withServer(
    box,
    [process.execPath, cliPath, "ui", "--port", String(port)],
    `http://127.0.0.1:${port}/healthz`,
    async () => {
      await release("tap to release, by a signed link", box, link, 200);
      await crowd(box);
      await release("the same, with 20 more waiting and 10,000 stored", box, link, 200);
    },
  );
  const db = await store(box);
  for (const { id } of await listHeld(db)) await decideHeld(db, id, { approve: false, by: "bench" });
}

async function runs(box: Box): Promise<void> {
  symlinkSync(claudeBin, join(box.root, "bin/claude"));
  box.write(join(box.root, "bin/npm"), "#!/bin/sh\ntouch published\n", 0o755);
  const run = async (turns: unknown[]): Promise<void> => {
    const model = await scriptedModel(inTurn(turns));
    const { code, stderr } = await box.cli(["run", "go", "--", "--allowedTools", "Bash"], { env: hostEnv(model) });
    model.close();
    if (code !== 0) throw new Error(stderr);
  };
  const turns = [[bash("true")]];
  const times = await interleaved({ host: () => claude(box, { turns }), run: () => run(turns) }, 4, 1);
  report("added by `run` to a session of one call", times.run - times.host, "ms");

  const parked = run([[bash("npm publish")]]);
  await until(() => unfinishedRuns(box.dirs)[0]?.parkedOn);
  const { id } = await heldCall(box, "npm publish");
  const started = performance.now();
  await decideHeld(await store(box), id, { approve: true, by: "bench" });
  await until(() => box.exists("published"));
  report("approval of a parked run until its call has run", performance.now() - started, "ms");
  await parked;
}

/** How soon an answer takes effect, and what holding costs the calls that are not held. */
export default async function bench(): Promise<void> {
  const [box, plain] = [createSandbox(), createSandbox()];
  try {
    configure(box, holding);
    await Promise.all([box.init(), plain.init()]);
    const ordinary = shellEvent("npm test && git status");
    const pass = await interleaved({ holding: () => box.relay(ordinary), plain: () => plain.relay(ordinary) }, 100);
    report("a passing call with approvals configured, over one without", pass.holding / pass.plain, "x");
    await taps(box);
    const list = await interleaved(
      {
        node: () => box.exec([process.execPath, "-e", ""]),
        approvals: () => box.cli(["approvals"]),
        inbox: () => box.cli(["inbox"]),
      },
      8,
      1,
    );
    report("`approvals` with 10,000 stored, over starting Node", list.approvals / list.node, "x", { atMost: 3 });
    report("`inbox` over starting Node", list.inbox / list.node, "x", { atMost: 3 });
    await runs(plain);
  } finally {
    await Promise.all([box.remove(), plain.remove()]);
  }
}
