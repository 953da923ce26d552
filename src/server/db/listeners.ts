import type { Kysely } from "kysely";
import { randomHex } from "../../lib/hash.ts";
import type { Order } from "../../runs/orders.ts";
import type { Listener, ListenerSchema } from "./table.ts";

type Db = Kysely<ListenerSchema>;
type Key = Pick<Listener, "id" | "machine">;

/** A machine asks every 25 seconds. */
const silenceMs = 60_000;

const noOrder = { orderId: "", action: "", text: "" };

/** Notes that the run asks for orders, and has `taken` the one with this id. With no phase, that it asks no more. */
export async function noteListener(
  db: Db,
  key: Key,
  { phase, refusal, taken }: { phase?: string; refusal: string; taken: string },
): Promise<void> {
  const seen = { at: phase ? Date.now() : 0, phase: phase ?? "", refusal };
  await db
    .insertInto("run_listeners")
    .values({ ...key, ...seen, ...noOrder })
    .onConflict((conflict) => conflict.columns(["id", "machine"]).doUpdateSet(seen))
    .execute();
  await db
    .updateTable("run_listeners")
    .set(noOrder)
    .where((row) => row.and({ ...key, orderId: taken }))
    .execute();
}

export const listListeners = (db: Db, equal: Partial<Key> = {}): Promise<Listener[]> =>
  db
    .selectFrom("run_listeners")
    .selectAll()
    .where((row) => row.and(equal))
    .where("at", ">", Date.now() - silenceMs)
    .execute();

/** False while the run has yet to take an earlier order. */
export async function giveOrder(db: Db, { id, machine }: Key, { action, text = "" }: Order): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("run_listeners")
    .set({ orderId: randomHex(8), action, text })
    .where((row) => row.and({ id, machine, orderId: "" }))
    .executeTakeFirst();
  return numUpdatedRows > 0;
}

export async function forgetSilentListeners(db: Db): Promise<void> {
  await db
    .deleteFrom("run_listeners")
    .where("at", "<", Date.now() - 3_600_000)
    .execute();
}
