import { setTimeout as sleep } from "node:timers/promises";
import { startDaemon } from "../daemon/transport/socket/client.ts";
import { hubOf } from "../features/hub/connection.ts";
import { flushToHub } from "../features/hub/flush.ts";
import { destinationsOf } from "../features/notify/channel.ts";
import { flush, notify } from "../features/notify/queue.ts";
import { registry } from "../features/tables.ts";
import type { Dirs } from "../lib/dirs.ts";
import type { Workspace } from "../sdk/feature.ts";
import { openTables } from "../store/tables.ts";
import { patchesOf, type RunChange } from "./changes.ts";
import { resultNotice } from "./report.ts";
import { addToInbox, type InboxItem, inboxTables } from "./table.ts";

/** In characters. Even as JSON's longest escapes, a result then fits a request to a hub. */
const sentDiffSize = 400_000;

/** Safe to repeat: a result lands once in the inbox, and once with each notifier. */
export async function deliver(
  item: InboxItem,
  changes: readonly RunChange[],
  workspace: Workspace,
  say: (line: string) => void,
): Promise<void> {
  const { dirs, env, config } = workspace;
  const patches =
    hubOf(dirs, env) && config.hub?.content ? await patchesOf(dirs, env, changes, sentDiffSize) : undefined;
  await addToInbox(await openTables(dirs, inboxTables), { ...item, patches });
  if (hubOf(dirs, env)) {
    const problem = await flushToHub(dirs, env, registry, { session: item.session });
    if (!problem) return;
    startDaemon(env);
    return say(`${problem} The result stays queued, and \`tenterhook connect\` sends what waits.`);
  }
  destinationsOf(config.notify, env).problems.forEach(say);
  await notify(workspace, resultNotice(item, config.approvals?.url));
  if (!(await drained(dirs))) {
    startDaemon(env);
    say("A notification has not gone out yet. It stays queued, and the daemon keeps trying.");
  }
}

/** A CI job ends with this process, so a short outage, or a send that the daemon has begun, is waited for. */
async function drained(dirs: Dirs): Promise<boolean> {
  const until = Date.now() + 5000;
  while (await flush(dirs)) {
    if (Date.now() > until) return false;
    await sleep(100);
  }
  return true;
}
