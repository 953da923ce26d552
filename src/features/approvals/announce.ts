import type { Kysely } from "kysely";
import { logError, logFailure } from "../../lib/log.ts";
import { openTables } from "../../store/tables.ts";
import { destinationsOf, flush, notify } from "../notify/api.ts";
import { outboxTables, withdraw } from "../notify/table.ts";
import type { BackendOptions } from "./backend/types.ts";
import { deadButtonsNotice, heldNotice, heldTopic } from "./notices.ts";
import { followReplies, RepliesLocked } from "./replies.ts";
import type { ApprovalSchema, HeldCall } from "./table.ts";

type Db = Kysely<ApprovalSchema>;

export async function announce({ dirs, env, config }: BackendOptions, db: Db, held: HeldCall): Promise<void> {
  for (const written of config.notify ?? []) {
    for (const { channel } of destinationsOf([written], env).destinations) {
      const notice = await heldNotice(db, held, channel, config.approvals?.url);
      await notify({ dirs, env, config: { notify: [written] } }, notice);
    }
  }
}

/** For the length of a wait, sends what is queued and reads the buttons' answers, so that neither needs the daemon. */
export async function whileListening(
  { dirs, env, config }: BackendOptions,
  db: Db,
  waiting: HeldCall,
  wait: () => Promise<HeldCall>,
): Promise<HeldCall> {
  const over = new AbortController();
  const send = (): void => void flush(dirs).catch(logFailure(dirs, "notify"));
  const sending = setInterval(send, 2000);
  send();
  if (!config.approvals?.url)
    void followReplies(db, destinationsOf(config.notify, env).destinations, over.signal, {
      onError(error, { id }) {
        logError(dirs, "ntfy buttons", error);
        if (!(error instanceof RepliesLocked)) return;
        const written = config.notify?.filter((channel) => destinationsOf([channel], env).destinations[0]?.id === id);
        const notice = deadButtonsNotice(
          waiting,
          "locked",
          `${error.message}. \`tenterhook notify\` says how to mend that.`,
        );
        notify({ dirs, env, config: { notify: written } }, notice).catch(logFailure(dirs, "notify"));
      },
    });
  const held = await wait();
  over.abort();
  clearInterval(sending);
  const takeBack = async (): Promise<void> => withdraw(await openTables(dirs, outboxTables), heldTopic(held.id));
  if (held.state !== "pending") await takeBack().catch(logFailure(dirs, "approvals"));
  return held;
}
