import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { hasPostgres, onPostgres, startPostgres } from "../../../test/support/postgres.ts";
import { decisionRow, newCall, receiptRow, resultRow, scoreRow, sessionRow } from "../../../test/support/rows.ts";
import { redeemLink, signLink } from "../../features/approvals/links.ts";
import { getHeld, listHeld } from "../../features/approvals/table.ts";
import { consumeHeld, decideHeld, holdCall, withdrawHeld } from "../../features/approvals/transitions.ts";
import { addReceipt, listReceipts } from "../../features/gates/table.ts";
import { dayChart } from "../../features/load/table.ts";
import { listDecisions } from "../../features/log/table.ts";
import { addRow, claimRow, markFailed, markSent, waitingChannels } from "../../features/notify/table.ts";
import { endSilentSessions, listSessions, upsertSessions } from "../../features/status/table.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { randomHex } from "../../lib/hash.ts";
import { addToInbox, listInbox } from "../../runs/table.ts";
import { auditTrail, forgetReported } from "./audit.ts";
import { openHubStore } from "./hub.ts";
import { addToken, callerOf, listTokens, revokeToken } from "./tokens.ts";

function startSqlite() {
  const folder = mkdtempSync(join(tmpdir(), "th-store-"));
  return { database: () => `sqlite:${folder}/${randomHex(4)}.db`, remove: () => rmSync(folder, { recursive: true }) };
}

const engines = [
  { name: "SQLite", start: startSqlite, skip: false },
  { name: onPostgres, start: startPostgres, skip: !hasPostgres },
];

for (const { name, start, skip } of engines) {
  describe.skipIf(skip)(`the store on ${name}`, () => {
    let engine = null;
    beforeAll(async () => {
      engine = await start();
    });
    afterAll(() => engine.remove());

    /** Handles on a new database, as replicas have. SQLite's waits block the process, so its replicas share one. */
    async function replicas() {
      const database = await engine.database();
      const open = () => openHubStore(dirsOf(process.env), database);
      const opened = await Promise.all(name === "SQLite" ? [open()] : [open(), open(), open()]);
      onTestFinished(() => Promise.all(opened.map((db) => db.destroy())));
      const atOnce = (count, work) =>
        Promise.all(Array.from({ length: count }, (_, index) => work(opened[index % opened.length], index)));
      return { db: opened[0], other: opened.at(-1), atOnce };
    }

    test("a token is stored as a hash, works until it is revoked, and then frees its name", async () => {
      const { db, other } = await replicas();
      const token = await addToken(db, { name: "ci", role: "machine" });
      expect(await callerOf(other, token)).toEqual({ name: "ci", role: "machine" });
      expect(JSON.stringify(await db.selectFrom("tokens").selectAll().execute())).not.toContain(token.slice(4));
      await expect(addToken(other, { name: "ci", role: "approver" })).rejects.toThrow('"ci" exists');
      await expect(revokeToken(db, "cj")).rejects.toThrow('Did you mean "ci"');

      await revokeToken(db, "ci");
      const next = await addToken(db, { name: "ci", role: "machine" });
      expect(await callerOf(other, token)).toBeUndefined();
      expect(await callerOf(other, next)).toBeDefined();
      expect((await listTokens(db)).filter(({ revokedAt }) => revokedAt)).toHaveLength(1);
    });

    test("a call that is held many times at once is one call, with one ruling and one use", async () => {
      const { db, atOnce } = await replicas();
      const call = newCall();
      const holds = await atOnce(12, (replica) => holdCall(replica, call, "ci"));
      expect(holds.filter(({ created }) => created)).toHaveLength(1);
      const { id } = holds[0].held;
      expect(await listHeld(db)).toMatchObject([{ id, machine: "ci", expiresAt: expect.any(Number) }]);

      const rulings = await atOnce(12, (replica, n) => decideHeld(replica, id, { approve: n % 2 === 0, by: `p${n}` }));
      const winners = rulings.filter(({ won }) => won);
      expect(winners).toHaveLength(1);
      expect(await getHeld(db, id)).toEqual(winners[0].held);

      const { held } = await holdCall(db, newCall(), "ci");
      await decideHeld(db, held.id, { approve: true, by: "ana" });
      const uses = await atOnce(12, (replica, n) => consumeHeld(replica, held.id, `nonce ${n}`));
      expect(uses.filter(Boolean)).toHaveLength(1);
      expect(await consumeHeld(db, held.id, `nonce ${uses.indexOf(true)}`)).toBe(true);
    });

    test("the same call on two machines needs two approvals, and an expired or withdrawn one takes none", async () => {
      const { db } = await replicas();
      const call = newCall();
      const [ours, theirs] = [(await holdCall(db, call, "a")).held, (await holdCall(db, call, "b")).held];
      const lapsed = (await holdCall(db, newCall({ waitMs: 0 }), "a")).held;
      expect(await listHeld(db, { machine: "b" })).toEqual([theirs]);
      expect(await listHeld(db, { id: ours.id.slice(0, 8) })).toEqual([ours]);
      await withdrawHeld(db, ours.id);
      for (const { id } of [ours, lapsed]) {
        expect((await decideHeld(db, id, { approve: true, by: "ana" })).won).toBe(false);
        expect(await consumeHeld(db, id)).toBe(false);
      }
    });

    test("a link that one replica signed decides once on another", async () => {
      const { db, other } = await replicas();
      const link = await signLink(db, (await holdCall(db, newCall(), "ci")).held, { approve: true });
      expect(await redeemLink(other, link, "link")).toMatchObject({ won: true, held: { state: "approved" } });
      expect(await redeemLink(other, link, "link")).toMatchObject({ won: false });
    });

    test("a session's newest report wins, whatever the order, the batches and the repeats", async () => {
      const { db, atOnce } = await replicas();
      const report = fc.record({ session: fc.constantFrom("a", "b", "c"), changedAt: fc.nat(50) });
      const property = fc.asyncProperty(fc.array(fc.array(report), { maxLength: 5 }), async (batches) => {
        const machine = randomHex(4);
        const rows = batches.map((batch) => batch.map((row) => sessionRow({ ...row, machine, load: row.changedAt })));
        await atOnce(rows.length, (replica, index) => upsertSessions(replica, rows[index]));
        const newest = {};
        for (const { session, load } of rows.flat()) newest[session] = Math.max(newest[session] ?? 0, load);
        const stored = await listSessions(db, { machine });
        expect(Object.fromEntries(stored.map(({ session, load }) => [session, load]))).toEqual(newest);
      });
      await fc.assert(property, { seed: 10, numRuns: 25 });
    });

    test("a silent machine's session ends, and comes back with its next report", async () => {
      const { db } = await replicas();
      const quiet = sessionRow({ machine: "ci", changedAt: 1000 });
      await upsertSessions(db, [quiet, sessionRow({ changedAt: 1000 })]);
      await endSilentSessions(db, 2000);
      expect(await listSessions(db)).toMatchObject([{ machine: "" }]);
      await upsertSessions(db, [quiet]);
      expect(await listSessions(db, { machine: "ci" })).toEqual([quiet]);
    });

    test("decisions page without a gap when times are equal, and a search takes its text literally", async () => {
      const { db } = await replicas();
      const rows = Array.from({ length: 25 }, (_, n) => decisionRow({ at: 2 ** 41 + (n % 3), machine: `m${n % 2}` }));
      const odd = decisionRow({ at: 1, summary: "Echo 100%_done' --", verdict: "ask" });
      await db
        .insertInto("decisions")
        .values([...rows, odd])
        .execute();
      const seen = [];
      for (let page = await listDecisions(db, { limit: 4 }); page.length; ) {
        seen.push(...page.map(({ id }) => id));
        page = await listDecisions(db, { limit: 4, before: page.at(-1) });
      }
      expect(seen.toSorted()).toEqual([...rows, odd].map(({ id }) => id).toSorted());
      for (const filter of [{ search: "eCHO 100%_done'" }, { search: "%" }, { verdict: "ask" }, { machine: "" }])
        expect(await listDecisions(db, { limit: 50, ...filter })).toEqual([odd]);
    });

    test("results, receipts and scores come back as they went in, and a repeat adds nothing", async () => {
      const { db, atOnce } = await replicas();
      const [result, receipt] = [resultRow({ machine: "ci", result: "Fertig ✓ 🎉" }), receiptRow({ code: null })];
      expect((await atOnce(6, (replica) => addToInbox(replica, result))).filter(Boolean)).toHaveLength(1);
      await atOnce(6, (replica) => addReceipt(replica, receipt));
      expect(await listInbox(db, { limit: 9, machine: "ci" })).toMatchObject([result]);
      expect(await addToInbox(db, { ...result, at: result.at + 1, machine: "laptop" })).toBe(false);
      expect(await addToInbox(db, { ...result, at: result.at + 1 })).toBe(true);
      expect(await listReceipts(db, { limit: 9 })).toEqual([receipt]);

      const now = Date.UTC(2027, 0, 1, 12, 10);
      const scores = [scoreRow({ at: now - 2, load: 70, machine: "ci" }), scoreRow({ at: now - 1, load: 20 })];
      await db.insertInto("scores").values(scores).execute();
      expect((await dayChart(db, now)).slice(-2).map(({ load }) => load)).toEqual([0, 70]);
      expect((await dayChart(db, now, "")).at(-1).load).toBe(20);
    });

    test("of several replicas, one claims a notification", async () => {
      const { db, atOnce } = await replicas();
      const row = { id: "n1", machine: "ci", channel: "c", topic: "t", notice: "{}", expires: Date.now() + 600_000 };
      await atOnce(6, (replica) => addRow(replica, row));
      const claims = (await atOnce(12, (replica) => claimRow(replica, "c"))).filter(Boolean);
      expect(claims).toHaveLength(1);
      await markFailed(db, claims[0], "refused");
      expect(await waitingChannels(db)).toEqual(["c"]);
      await markSent(db, claims[0]);
      expect(await waitingChannels(db)).toEqual([]);
    });

    test("the export holds each record of a period once, and retention forgets only old reports", async () => {
      const { db } = await replicas();
      for (const at of [100, 101, 5000]) {
        const rows = Array.from({ length: 900 }, () => decisionRow({ at, machine: "ci" }));
        await db.insertInto("decisions").values(rows).execute();
      }
      await db
        .insertInto("decisions")
        .values(decisionRow({ at: 1 }))
        .execute();
      const { held } = await holdCall(db, newCall(), "ci");
      const exported = async (since, until) => {
        const all = [];
        for await (const page of auditTrail(db, since, until)) all.push(...page);
        return all;
      };
      const period = await exported(100, 5000);
      expect([period.length, new Set(period.map(({ id }) => id)).size]).toEqual([1800, 1800]);

      await forgetReported(db, 5000);
      expect((await exported(0, 6000)).map(({ at }) => at)).toEqual([1, ...Array(900).fill(5000)]);
      await forgetReported(db, Date.now() + 1);
      expect(await exported(2, Date.now() + 1)).toMatchObject([{ kind: "approval", id: held.id }]);
    });
  });
}
