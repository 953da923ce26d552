import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { hasPostgres, onPostgres, startPostgres } from "../../../test/support/postgres.ts";
import { randomHex } from "../../lib/hash.ts";
import { addToInbox, inboxTables, listInbox } from "../../runs/table.ts";
import { openPostgres } from "../../server/db/postgres.ts";
import { migrate } from "../../store/migrate.ts";
import { openSqlite } from "../../store/sqlite.ts";
import { readLink, redeemLink, signLink } from "./links.ts";
import { approvalTables, getHeld, listHeld } from "./table.ts";
import { consumeHeld, decideHeld, holdCall, withdrawHeld } from "./transitions.ts";

const engines = {
  async sqlite() {
    const folder = mkdtempSync(join(tmpdir(), "th-held-"));
    return { db: await openSqlite(join(folder, "test.db")), remove: () => rmSync(folder, { recursive: true }) };
  },
  async postgres() {
    const server = await startPostgres();
    return { db: openPostgres(await server.database()), remove: server.remove };
  },
};

const newCall = (fields = {}) => ({
  ...{ host: "claude", session: "s1", pid: 0, run: "", project: "/app", cwd: "/app", call: "toolu_1" },
  ...{ fingerprint: randomHex(8), summary: "npm publish", reason: "It publishes.", waitMs: 60_000, ...fields },
});
const yes = { approve: true, by: "ana" };
const no = { approve: false, by: "bo", note: "Not today." };
const later = (ms) => vi.setSystemTime(Date.now() + ms);
const times = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => work(index)));

afterEach(() => vi.useRealTimers());

for (const engine of ["sqlite", "postgres"]) {
  describe.skipIf(engine === "postgres" && !hasPostgres)(engine === "postgres" ? onPostgres : "SQLite", () => {
    let db = null;
    let remove = null;
    beforeAll(async () => {
      ({ db, remove } = await engines[engine]());
      for (const tables of [approvalTables, inboxTables]) await migrate(db, tables, engine);
    });
    afterAll(async () => {
      await db.destroy();
      await remove();
    });
    const hold = async (call = newCall(), machine = "") => (await holdCall(db, call, machine)).held;

    test("holding, deciding and using at once each have one winner", async () => {
      const call = newCall();
      const holds = await times(8, () => holdCall(db, call));
      expect(holds.filter(({ created }) => created)).toHaveLength(1);
      const { id } = holds[0].held;
      expect(holds.every(({ held }) => held.id === id)).toBe(true);

      const rulings = await times(8, (index) => decideHeld(db, id, index % 2 ? no : yes));
      const [winner, ...others] = rulings.filter(({ won }) => won);
      expect(others).toEqual([]);
      expect(await getHeld(db, id)).toEqual(winner.held);

      const uses = await times(8, () => consumeHeld(db, id));
      expect(uses.filter(Boolean)).toHaveLength(winner.held.state === "approved" ? 1 : 0);
      expect((await hold(call)).id).not.toBe(id);
    });

    test("a use whose reply was lost can be repeated, by that caller alone", async () => {
      const { id } = await hold();
      await decideHeld(db, id, yes);
      expect([await consumeHeld(db, id, "a"), await consumeHeld(db, id, "a"), await consumeHeld(db, id, "b")]).toEqual([
        true,
        true,
        false,
      ]);
    });

    test("one machine's approval is not another's", async () => {
      const call = newCall();
      await decideHeld(db, (await hold(call, "ci")).id, yes);
      expect(await hold(call, "laptop")).toMatchObject({ state: "pending" });
      expect(await listHeld(db, { machine: "laptop" })).toHaveLength(1);
    });

    test("an expiry answers the call that waited, and a retry is held anew", async () => {
      const call = newCall();
      const { id } = await hold(call);
      later(60_000);
      expect(await decideHeld(db, id, yes)).toMatchObject({ won: false, held: { state: "expired" } });
      expect(await hold(call)).toMatchObject({ id, state: "expired" });
      expect(await hold({ ...call, call: "toolu_2" })).toMatchObject({ state: "pending" });
    });

    test("whatever happens in whatever order, a call runs once at most, and only on a live approval", async () => {
      const steps = fc.array(fc.constantFrom("approve", "deny", "use", "withdraw", "expire"), { maxLength: 7 });
      const property = fc.asyncProperty(steps, async (order) => {
        const { id } = await hold();
        let state = "pending";
        for (const step of order) {
          if (step === "use") {
            expect(await consumeHeld(db, id)).toBe(state === "approve");
            if (state === "approve") state = "over";
          } else if (step === "approve" || step === "deny") {
            expect((await decideHeld(db, id, step === "approve" ? yes : no)).won).toBe(state === "pending");
            if (state === "pending") state = step;
          } else {
            await (step === "expire" ? later(70_000) : withdrawHeld(db, id));
            state = "over";
          }
        }
      });
      await fc.assert(property, { seed: 8, numRuns: 100 });
    });

    test("a link changes nothing when read, decides once, and is void with any character changed", async () => {
      const held = await hold();
      const token = await signLink(db, held, { approve: true });
      for (let at = 0; at < token.length; at++) {
        const altered = token.slice(0, at) + (token[at] === "0" ? "1" : "0") + token.slice(at + 1);
        expect(await readLink(db, altered)).toBeUndefined();
      }
      expect(
        await readLink(db, (await signLink(db, held, { approve: false })).replace("deny", "approve")),
      ).toBeUndefined();
      expect(await readLink(db, token.replace(held.id, (await hold()).id))).toBeUndefined();
      expect(await readLink(db, token)).toMatchObject({ approve: true, held: { state: "pending" } });
      expect(await redeemLink(db, token, "link")).toMatchObject({ won: true, held: { decidedBy: "link" } });
      expect(await redeemLink(db, token, "link")).toMatchObject({ won: false });
    });

    test("a result that is delivered twice is in the inbox once", async () => {
      const item = {
        id: "ab12",
        at: 5,
        machine: "",
        session: "s",
        project: "/app",
        name: "",
        result: "Done.",
        verified: true,
        files: ["a"],
      };
      expect([await addToInbox(db, item), await addToInbox(db, item)]).toEqual([true, false]);
      expect(await listInbox(db, { limit: 5, id: "ab" })).toMatchObject([{ id: item.id, result: item.result }]);
    });
  });
}
