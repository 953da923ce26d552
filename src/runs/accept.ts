import { runIdFor } from "../features/approvals/parking.ts";
import { hubOf } from "../features/hub/connection.ts";
import { flushToHub } from "../features/hub/flush.ts";
import { registry } from "../features/tables.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import type { Workspace } from "../sdk/feature.ts";
import { openTables } from "../store/tables.ts";
import { readEnded, readRecord, saveEnded } from "./record.ts";
import { isUnfinished } from "./report.ts";
import { gateFacts } from "./result.ts";
import { addToInbox, type InboxItem, inboxTables, listInbox, sentPatches } from "./table.ts";

/** Once a person has accepted what a session did to the checks, brings the result of its run up to date, if it has one. */
export async function acceptInResult({ dirs, env }: Workspace, session: string): Promise<void> {
  const id = runIdFor(session);
  const db = await openTables(dirs, inboxTables);
  const [item] = await listInbox(db, { id, machine: "", limit: 1 });
  // A run at work gets a new result anyway.
  if (item?.session !== session || readRecord(dirs, id)) return;
  const { status, detail, ...facts } = await gateFacts(session, true, await openWorkspace(item.project, env));
  const verdict = { status, verified: status === "verified", detail: detail || "A person accepted its changes." };
  const result: InboxItem = {
    ...item,
    ...facts,
    ...(!isUnfinished(item.status) && verdict),
    diffstat: item.diffstat.map(({ review, ...stat }) => (review === "needs review" ? stat : { ...stat, review })),
    // Only a later result takes the place of one that is stored.
    at: item.at + 1,
  };
  await addToInbox(db, { ...result, patches: await sentPatches(db, id) });
  const ended = readEnded(dirs, id);
  if (ended) saveEnded(dirs, { ...ended, result });
  // What is not sent now stays queued.
  if (hubOf(dirs, env)) await flushToHub(dirs, env, registry, { patienceMs: 0 });
}
