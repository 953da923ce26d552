import { voidLinks } from "../../features/approvals/links.ts";
import { heldTopic } from "../../features/approvals/notices.ts";
import { withdrawHeld } from "../../features/approvals/transitions.ts";
import { withdraw } from "../../features/notify/table.ts";
import { type HubDb, inTransaction } from "./hub.ts";
import { revokeToken } from "./tokens.ts";

/** Ends a token and what was open on the strength of it. Resolves to a sentence on the latter, if there was any. */
export const revoke = (store: HubDb, name: string): Promise<string | undefined> =>
  inTransaction(store, async (db) => {
    const role = await revokeToken(db, name);
    if (role === "approver") {
      await voidLinks(db);
      return "The buttons of all notifications sent so far are void.";
    }
    const open = await db
      .selectFrom("approvals")
      .select("id")
      .where("machine", "=", name)
      .where("usedAt", "is", null)
      .execute();
    for (const { id } of open) {
      await withdrawHeld(db, id, "Its machine's token was revoked.");
      await withdraw(db, heldTopic(id));
    }
    return open.length ? "Its held calls are withdrawn." : undefined;
  });
