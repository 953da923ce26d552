import { sql } from "kysely";
import { expect, test } from "vitest";
import { sandbox } from "../../../test/support/box.ts";
import { decisionRow, resultRow, scoreRow, sessionRow } from "../../../test/support/rows.ts";
import { addToInbox } from "../../runs/table.ts";
import { upsertSessions } from "../status/table.ts";
import { registry } from "../tables.ts";
import { hubAddress } from "./client.ts";
import { addRoute, countWaiting, nextBatch, openSyncQueue, renewLiveRows, trimQueue } from "./sync-queue.ts";

async function syncQueue() {
  const queue = await openSyncQueue(sandbox().dirs, registry);
  const { db } = queue;
  const decide = (...rows) => db.insertInto("decisions").values(rows.map(decisionRow)).execute();
  const take = async (route) => {
    const batch = await nextBatch(queue, route);
    await batch?.sent();
    return batch?.events.map(({ data }) => data) ?? [];
  };
  return { queue, db, decide, take };
}

test("joining sends who is live and what happens from then on, but no history and no other machine's rows", async () => {
  const { queue, db, decide, take } = await syncQueue();
  await decide({ id: "before" });
  await upsertSessions(db, [sessionRow({ session: "live" }), sessionRow({ session: "over", endedAt: 1 })]);
  await addRoute(queue, "", "hub");
  await decide({ id: "after" }, { id: "reported", machine: "ci" });
  await db
    .insertInto("scores")
    .values(scoreRow({ load: 7 }))
    .execute();
  expect(await take("hub")).toMatchObject([{ session: "live" }, { id: "after" }, { load: 7 }]);
  expect(await take("hub")).toEqual([]);
});

test("a session with a hub of its own reports there alone, from its start", async () => {
  const { queue, decide, take } = await syncQueue();
  await addRoute(queue, "", "team");
  await decide({ id: "early", session: "job" });
  await addRoute(queue, "job", "ci");
  await decide({ id: "late", session: "job" }, { id: "other", session: "desk" });
  expect(await take("ci")).toMatchObject([{ id: "early" }, { id: "late" }]);
  expect(await take("team")).toMatchObject([{ id: "other" }]);
});

test("a session is queued once however often it changes, again if it changes on the way, and again when quiet", async () => {
  const { queue, db, take } = await syncQueue();
  await addRoute(queue, "", "hub");
  for (const load of [1, 2, 3]) await upsertSessions(db, [sessionRow({ load, changedAt: load })]);
  const onItsWay = await nextBatch(queue, "hub");
  expect(onItsWay.events).toMatchObject([{ kind: "session", data: { load: 3 } }]);
  await upsertSessions(db, [sessionRow({ load: 4, changedAt: 4 })]);
  await onItsWay.sent();
  expect(await take("hub")).toMatchObject([{ load: 4 }]);
  await renewLiveRows(queue, 5);
  expect((await take("hub"))[0].changedAt).toBeGreaterThan(5);
});

test("a full queue drops its oldest events but no result, and batches stay small", async () => {
  const { queue, db, decide, take } = await syncQueue();
  await addRoute(queue, "", "hub");
  const result = resultRow({
    ...{ title: "Release", question: "", branch: "main", worktree: "", reason: "", followed: true },
    ...{ commits: [], diffstat: [], findings: [], proof: [] },
  });
  await addToInbox(db, result);
  await decide(...Array.from({ length: 700 }, (_, n) => ({ id: `d${n}`, reason: "x".repeat(n < 600 ? 1 : 20_000) })));
  await trimQueue(queue, 600);
  expect(await countWaiting(queue, "hub")).toBe(601);
  const first = await take("hub");
  expect([first.length, first[0], first[1].id]).toEqual([500, result, "d100"]);
  expect((await take("hub")).length).toBeLessThan(30);
});

test("a table that a later version adds is synced from a database that exists already", async () => {
  const { dirs } = sandbox();
  const before = await openSyncQueue(dirs, registry);
  await addRoute(before, "", "hub");
  const steps = {
    owner: "steps",
    migrations: [(db) => sql`create table steps (id text, machine text, session text)`.execute(db)],
    tables: { steps: { hub: { kind: "step", key: ["id"], sync: {} } } },
  };
  const after = await openSyncQueue(dirs, [...registry, steps]);
  await after.db.insertInto("steps").values({ id: "1", machine: "", session: "s1" }).execute();
  expect(await nextBatch(before, "hub")).toBeUndefined();
  expect((await nextBatch(after, "hub")).events).toMatchObject([{ kind: "step", data: { id: "1" } }]);
});

test("a token may travel only over HTTPS or to loopback", () => {
  for (const address of ["https://hub.example.com/team", "http://localhost:7421", "http://127.0.0.1", "http://[::1]:1"])
    expect(hubAddress(address).href).toBe(`${address}/`);
  for (const address of ["http://hub.example.com", "http://127.0.0.1.example.com", "http://192.0.2.1"])
    expect(() => hubAddress(address)).toThrow("only over HTTPS");
  for (const address of ["hub.example.com", "localhost:7421", "https://me:pw@hub.example.com", "https://h/#token=x"])
    expect(() => hubAddress(address)).toThrow("not a hub's address");
});
