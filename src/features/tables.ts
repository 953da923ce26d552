import { inboxTables } from "../runs/table.ts";
import { listenerTables, tokenTables } from "../server/db/table.ts";
import { journalTables } from "../store/journal.ts";
import { stateTables } from "../store/state.ts";
import type { Registry } from "../store/tables.ts";
import { approvalTables } from "./approvals/table.ts";
import { receiptTables } from "./gates/table.ts";
import { syncQueueTables } from "./hub/table.ts";
import { loadTables, shapeTables } from "./load/table.ts";
import { decisionTables } from "./log/table.ts";
import { machineTables } from "./machines/table.ts";
import { outboxTables } from "./notify/table.ts";
import { activityTables, sessionTables } from "./status/table.ts";

/** Every table. Retention, `erase`, hub sync and a hub's schema, ingest and audit trail all read this. Import it lazily. */
export const registry = [
  sessionTables,
  activityTables,
  approvalTables,
  decisionTables,
  loadTables,
  shapeTables,
  inboxTables,
  receiptTables,
  outboxTables,
  tokenTables,
  listenerTables,
  machineTables,
  stateTables,
  journalTables,
  // Last, since its first migration puts triggers on tables above.
  syncQueueTables,
] as unknown as Registry;
