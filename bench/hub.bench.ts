import { setTimeout as sleep } from "node:timers/promises";
import { hubBackend } from "../src/features/approvals/backend/hub.ts";
import { askHub } from "../src/features/hub/client.ts";
import { openHubStore } from "../src/server/db/hub.ts";
import { addToken } from "../src/server/db/tokens.ts";
import { clientOf, startServing } from "../test/support/hub.ts";
import { hasPostgres, startPostgres } from "../test/support/postgres.ts";
import { decisionRow, newCall, scoreRow, sessionRow } from "../test/support/rows.ts";
import { createSandbox } from "../test/support/sandbox.ts";
import { median, quantile, report } from "./measure.ts";

const seconds = Math.min(300, Number(process.env.HUB_BENCH_SECONDS) || 60);
const warmUpSeconds = 2;
const machines = 100;
/** A little over one a second for each machine, so that a hub that keeps up is over the target. */
const batchesPerSecond = 102;
const sessionsEach = 10;
const approvalsPerSecond = 10;

const storedReply = ({ z }) => z.object({ stored: z.int() });

/** One second of a machine: for each session a new state, a load score and three decisions. */
const batchOf = (machine: number) =>
  Array.from({ length: sessionsEach }, (_, index) => `${machine}-${index}`).flatMap((session) => [
    { kind: "session", data: sessionRow({ session }) },
    { kind: "score", data: scoreRow({ session }) },
    ...[1, 2, 3].map(() => ({ kind: "decision", data: decisionRow({ session }) })),
  ]);

/** Why requests failed, the warm-up's included. */
const failures: string[] = [];

/** Starts work by the clock, whether or not earlier work has ended, and times each from when it was due. */
async function atRate(perSecond: number, forSeconds: number, work: (index: number) => Promise<unknown>) {
  const started = performance.now();
  const times: Promise<number>[] = [];
  for (let index = 0; index < perSecond * forSeconds; index++) {
    const due = started + (index * 1000) / perSecond;
    if (due > performance.now()) await sleep(due - performance.now());
    const timed = work(index).then(() => performance.now() - due);
    times.push(
      timed.catch((error) => {
        failures.push(error.message);
        return Number.POSITIVE_INFINITY;
      }),
    );
  }
  return Promise.all(times);
}

async function measure(name: string, replicaCount: number, database?: string): Promise<void> {
  const box = createSandbox();
  const db = await openHubStore(box.dirs, database);
  const replicas = [];
  try {
    while (replicas.length < replicaCount)
      replicas.push(await startServing(box, ["serve"], { TENTERHOOK_DATABASE: database }));
    const urlOf = (index: number): string => replicas[index % replicaCount].url;
    const fleet = [];
    for (let index = 0; index < machines; index++)
      fleet.push({ url: urlOf(index), token: await addToken(db, { name: `m${index}`, role: "machine" }) });
    const token = await addToken(db, { name: "approver", role: "approver" });

    let acknowledged = 0;
    const acknowledgedIds: string[] = [];
    async function send(index: number): Promise<void> {
      const events = batchOf(index % machines);
      const { stored } = await askHub(fleet[index % machines], "events", storedReply, { body: { events } });
      acknowledged += stored;
      for (const { kind, data } of events) if (kind === "decision") acknowledgedIds.push(data.id);
    }
    /** Held through one replica, approved through the next, heard by the waiting machine, and spent. */
    async function roundTrip(index: number): Promise<void> {
      const backend = hubBackend(fleet[index % machines], box.dirs);
      const signal = AbortSignal.timeout(10_000);
      const held = await backend.hold(newCall());
      const approver = hubBackend({ url: urlOf(index + 1), token }, box.dirs);
      await Promise.all([backend.wait(held, signal), approver.decide(held.id, { approve: true, by: "" })]);
      if (!(await backend.consume(held.id, signal))) throw new Error("not granted");
    }
    const watch = () => askHub({ url: urlOf(0), token }, "sessions", ({ z }) => z.array(z.unknown()));
    const load = (length: number) =>
      Promise.all([
        atRate(batchesPerSecond, length, send),
        atRate(approvalsPerSecond, length, roundTrip),
        atRate(0.5, length, watch),
      ]);

    // The client loads its checker on first use, and jiti gives `undefined` to an import that overlaps another.
    await watch();
    await load(warmUpSeconds);
    acknowledged = 0;
    const started = performance.now();
    const [batches, trips] = await load(seconds);
    const elapsed = (performance.now() - started) / 1000;
    const rows = await db.selectFrom("decisions").select("id").execute();
    const storedIds = new Set(rows.map(({ id }) => id));
    const metrics = (await clientOf(urlOf(0), token)("/metrics")).body;

    console.log(`  ${name}, for ${seconds} s`);
    report("live sessions", (await watch()).length, "", { atLeast: 1000 });
    report("events acknowledged a second", acknowledged / elapsed, "", { atLeast: 5000 });
    const missing = acknowledgedIds.filter((id) => !storedIds.has(id));
    report("decisions acknowledged but missing", missing.length, "", { atMost: 0 });
    report("decisions stored twice", rows.length - storedIds.size, "", { atMost: 0 });
    report("decisions stored with no acknowledgement", storedIds.size - acknowledgedIds.length + missing.length, "");
    report("failed requests", failures.length, "", { atMost: 0 });
    for (const reason of new Set(failures.splice(0))) console.log(`    ${reason}`);
    report("a batch of 50 events, 99th percentile", quantile(batches, 0.99), "ms");
    report("approval round trip, median", median(trips), "ms");
    report("approval round trip, 99th percentile", quantile(trips, 0.99), "ms", { atMost: 250 });
    report("memory of a replica", Number(metrics.match(/^process_resident\w+ (\d+)/m)[1]) / 2 ** 20, "MiB");
  } finally {
    await Promise.all(replicas.map((replica) => replica.stop()));
    await db.destroy();
    await box.remove();
  }
}

/** The load, the replicas and the database all share this machine. HUB_BENCH_SECONDS shortens it. */
export default async function hub(): Promise<void> {
  await measure("SQLite", 1);
  if (!hasPostgres) return console.log("  PostgreSQL is not installed, so it was not measured.");
  const postgres = await startPostgres();
  try {
    await measure("PostgreSQL, two replicas", 2, await postgres.database());
  } finally {
    await postgres.remove();
  }
}
