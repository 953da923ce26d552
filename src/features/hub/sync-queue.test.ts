import { expect, test } from "vitest";
import { sandbox } from "../../../test/support/box.ts";
import { decisionRow, resultRow, scoreRow, sessionRow } from "../../../test/support/rows.ts";
import { addToInbox } from "../../runs/table.ts";
import { upsertSessions } from "../status/table.ts";
import { hubAddress } from "./client.ts";
import { addRoute, countWaiting, nextBatch, openOutbox, renewSessions, trimOutbox } from "./sync-queue.ts";

async function outbox() {
  const db = await openOutbox(sandbox().dirs);
  const decide = (...rows) => db.insertInto("decisions").values(rows.map(decisionRow)).execute();
  const take = async (route) => {
    const batch = await nextBatch(db, route);
    await batch?.sent();
    return batch?.events.map(({ data }) => data) ?? [];
  };
  return { db, decide, take };
}

test("joining sends who is live and what happens from then on, but no history and no other machine's rows", async () => {
  const { db, decide, take } = await outbox();
  await decide({ id: "before" });
  await upsertSessions(db, [sessionRow({ session: "live" }), sessionRow({ session: "over", endedAt: 1 })]);
  await addRoute(db, "", "hub");
  await decide({ id: "after" }, { id: "reported", machine: "ci" });
  await db
    .insertInto("scores")
    .values(scoreRow({ load: 7 }))
    .execute();
  expect(await take("hub")).toMatchObject([{ session: "live" }, { id: "after" }, { load: 7 }]);
  expect(await take("hub")).toEqual([]);
});

test("a session with a hub of its own reports there alone, from its start", async () => {
  const { db, decide, take } = await outbox();
  await addRoute(db, "", "team");
  await decide({ id: "early", session: "job" });
  await addRoute(db, "job", "ci");
  await decide({ id: "late", session: "job" }, { id: "other", session: "desk" });
  expect(await take("ci")).toMatchObject([{ id: "early" }, { id: "late" }]);
  expect(await take("team")).toMatchObject([{ id: "other" }]);
});

test("a session is queued once however often it changes, again if it changes on the way, and again when quiet", async () => {
  const { db, take } = await outbox();
  await addRoute(db, "", "hub");
  for (const load of [1, 2, 3]) await upsertSessions(db, [sessionRow({ load, changedAt: load })]);
  const onItsWay = await nextBatch(db, "hub");
  expect(onItsWay.events).toMatchObject([{ kind: "session", data: { load: 3 } }]);
  await upsertSessions(db, [sessionRow({ load: 4, changedAt: 4 })]);
  await onItsWay.sent();
  expect(await take("hub")).toMatchObject([{ load: 4 }]);
  await renewSessions(db, 5);
  expect((await take("hub"))[0].changedAt).toBeGreaterThan(5);
});

test("a full outbox drops its oldest events but no result, and batches stay small", async () => {
  const { db, decide, take } = await outbox();
  await addRoute(db, "", "hub");
  const result = resultRow();
  await addToInbox(db, result);
  await decide(...Array.from({ length: 700 }, (_, n) => ({ id: `d${n}`, reason: "x".repeat(n < 600 ? 1 : 20_000) })));
  await trimOutbox(db, 600);
  expect(await countWaiting(db, "hub")).toBe(601);
  const first = await take("hub");
  expect([first.length, first[0], first[1].id]).toEqual([500, result, "d100"]);
  expect((await take("hub")).length).toBeLessThan(30);
});

test("a token may travel only over HTTPS or to loopback", () => {
  for (const address of ["https://hub.example.com/team", "http://localhost:7421", "http://127.0.0.1", "http://[::1]:1"])
    expect(hubAddress(address).href).toBe(`${address}/`);
  for (const address of ["http://hub.example.com", "http://127.0.0.1.example.com", "http://192.0.2.1"])
    expect(() => hubAddress(address)).toThrow("only over HTTPS");
  for (const address of ["hub.example.com", "localhost:7421", "https://me:pw@hub.example.com", "https://h/#token=x"])
    expect(() => hubAddress(address)).toThrow("not a hub's address");
});
