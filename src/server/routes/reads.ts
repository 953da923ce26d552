import { z } from "zod";
import { listHeld } from "../../features/approvals/table.ts";
import { listReceipts } from "../../features/gates/table.ts";
import { roles } from "../../features/hub/api.ts";
import { dayChart } from "../../features/load/table.ts";
import { decisionChoices, listDecisions } from "../../features/log/table.ts";
import { withHubWaits } from "../../features/status/held.ts";
import { currentSessions } from "../../features/status/sessions.ts";
import { dedupeSessions, listSessions, type SessionFilter, type SessionRow } from "../../features/status/table.ts";
import { readText } from "../../lib/fs/files.ts";
import { shortened } from "../../lib/text/text.ts";
import { listInbox } from "../../runs/table.ts";
import { shownTo } from "../content.ts";
import type { Hub } from "../hub.ts";
import { refuse, route, text, time } from "../route.ts";
import { decision, limit, number, receipt, result, session } from "../shapes.ts";

export async function sessionsOf(
  { db, dirs, local }: Hub,
  { limit, ...filter }: SessionFilter = {},
): Promise<SessionRow[]> {
  const rows = local ? dedupeSessions(await currentSessions(dirs, filter)) : await listSessions(db, filter);
  return withHubWaits(rows, await listHeld(db, { machine: filter.machine })).slice(0, limit);
}

const optional = text(1000).optional();

export const readRoutes = [
  route({
    method: "get",
    path: "/api/sessions",
    summary: "List live sessions, those that wait first",
    roles,
    input: z.object({ endedSince: number.optional().describe("Also those ended since"), limit: limit(5000, 5000) }),
    output: z.array(session),
    handle: ({ hub, machine, input }) => sessionsOf(hub, { ...input, machine }),
  }),
  route({
    method: "get",
    path: "/api/decisions",
    summary: "List decisions, newest first",
    roles,
    input: z.object({
      session: optional,
      project: optional,
      machine: optional,
      verdict: optional.describe("Or `approved` or `refused`, for what came of a call that a person was asked about"),
      search: optional.describe("Words, in any order"),
      since: number.optional(),
      beforeAt: number.optional().describe("With beforeId, the last row of the page before"),
      beforeId: text(200).default(""),
      limit: limit(50),
    }),
    output: z.array(decision),
    async handle(asked) {
      const { beforeAt: at, beforeId: id, ...filter } = asked.input;
      const before = at === undefined ? undefined : { at, id };
      const machine = asked.machine ?? filter.machine;
      return shownTo(asked, "decision", await listDecisions(asked.hub.db, { ...filter, machine, before }));
    },
  }),
  route({
    method: "get",
    path: "/api/decisions/choices",
    summary: "The pairs of verdict and machine among the newest decisions",
    roles: ["approver", "observer"],
    output: z.array(decision.pick({ verdict: true, machine: true })),
    handle: ({ hub }) => decisionChoices(hub.db),
  }),
  route({
    method: "get",
    path: "/api/inbox",
    summary: "List the results of runs, newest first",
    roles,
    input: z.object({ id: text(100).optional().describe("An id, or its start"), limit: limit(50) }),
    output: z.array(result),
    handle: async (asked) =>
      shownTo(asked, "result", await listInbox(asked.hub.db, { ...asked.input, machine: asked.machine })),
  }),
  route({
    method: "get",
    path: "/api/receipts",
    summary: "List the runs of gates, newest first",
    roles,
    input: z.object({ session: optional, project: optional, limit: limit(50) }),
    output: z.array(receipt),
    handle: ({ hub, machine, input }) => listReceipts(hub.db, { ...input, machine }),
  }),
  route({
    method: "get",
    path: "/api/receipts/:id/output",
    summary: "All that a failed check of this machine printed, masked. Only the token of `ui` gets it",
    roles: ["approver"],
    output: z.object({ text: z.string() }),
    refusals: { 404: "The output is on another machine, or no longer kept" },
    async handle({ hub, id, context }) {
      const found = await hub.db
        .selectFrom("receipts")
        .select(["log", "machine"])
        .where("id", "=", id)
        .executeTakeFirst();
      if (found?.machine !== "" || !context.get("isOwner"))
        refuse(404, "The full output stays on the machine that ran the check.");
      return { text: shortened(readText(found.log) ?? refuse(404, "The full output is no longer kept."), 2 ** 20) };
    },
  }),
  route({
    method: "get",
    path: "/api/load",
    summary: "The highest load of any session, for each half hour of the last day",
    roles,
    output: z.array(z.object({ at: time, load: z.int() })),
    handle: ({ hub, machine }) => dayChart(hub.db, Date.now(), machine),
  }),
];
