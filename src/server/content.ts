// A machine sends a hub no content of its files unless it opts in. The server's own machine sends nothing, since its
// rows are in the server's database as they are. So they are cut to the same rule on their way out.

import type { HeldCall } from "../features/approvals/table.ts";
import { withoutQuotedParts } from "../features/gates/table.ts";
import { decisionWithoutContent } from "../features/log/table.ts";
import { type InboxItem, resultWithoutContent } from "../runs/table.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import type { Asked } from "./route.ts";

const withoutContent = {
  approval: (call: HeldCall): HeldCall => {
    const { diff: _, gates, ...facts } = call.facts;
    return { ...call, facts: { ...facts, gates: gates && withoutQuotedParts(gates) } };
  },
  decision: decisionWithoutContent,
  // The audit trail has a result's facts as they are stored.
  result: (row: InboxItem | { facts: string }): object =>
    "facts" in row
      ? { ...row, facts: JSON.stringify(resultWithoutContent(JSON.parse(row.facts))) }
      : resultWithoutContent(row),
} as Record<string, ((row: never) => object) | undefined>;

type Asker = Pick<Asked<unknown>, "hub" | "context">;

export const seesOwnContent = async ({ hub, context }: Asker): Promise<boolean> =>
  context.get("isOwner") || Boolean((await openWorkspace("/", hub.env)).config.hub?.content);

/** Rows of a synced kind, as this caller may see them. */
export async function shownTo<Row extends object>(asker: Asker, kind: string, rows: Row[]): Promise<Row[]> {
  const cut = withoutContent[kind];
  const isOwn = (row: Row): boolean => "machine" in row && row.machine === "";
  if (!cut || !rows.some(isOwn) || (await seesOwnContent(asker))) return rows;
  return rows.map((row) => (isOwn(row) ? (cut(row as never) as Row) : row));
}
