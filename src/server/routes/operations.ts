import { Readable } from "node:stream";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import { roles } from "../../features/hub/api.ts";
import { hubOf } from "../../features/hub/connection.ts";
import { sessionStates } from "../../features/status/table.ts";
import { shownTo } from "../content.ts";
import { auditTrail } from "../db/audit.ts";
import { notifierProblems } from "../notices.ts";
import { route, time } from "../route.ts";
import { sessionsOf } from "./reads.ts";

const heartbeatMs = 15_000;
const seesAll = ["approver", "observer"] as const;
const moment = z.union(
  [z.iso.date(), z.iso.datetime({ offset: true })],
  "write it like 2027-01-31 or 2027-01-31T08:00:00Z",
);

const me = z.object({
  name: z.string(),
  role: z.enum(roles),
  now: time,
  reportsTo: z.string().optional().describe("The hub that holds this machine's calls, if that is not this server"),
  problems: z.array(z.string()).describe("What keeps this hub's notifications from arriving"),
});

export type Me = z.infer<typeof me>;

export const operationRoutes = [
  route({
    method: "get",
    path: "/api/me",
    summary: "The caller's name and role",
    roles,
    output: me,
    handle: async ({ hub, caller, machine }): Promise<Me> => ({
      ...caller,
      now: Date.now(),
      reportsTo: hub.local && !machine ? hubOf(hub.dirs, hub.env)?.url : undefined,
      problems: await notifierProblems(hub),
    }),
  }),
  route({
    method: "get",
    path: "/api/changes",
    summary: "A stream of hints to read again: `held`, `events` or `any`",
    roles: seesAll,
    output: "text/event-stream",
    handle({ hub, context }) {
      context.header("x-accel-buffering", "no");
      return streamSSE(context, async (stream) => {
        const due = new Set(["any"]);
        let wake = (): void => {};
        const unsubscribe = hub.changes.subscribe((topic) => {
          due.add(topic?.split(" ")[0] ?? "any");
          wake();
        });
        const leave = (): void => wake();
        const open = async (): Promise<boolean> =>
          (await context
            .get("stillValid")()
            .catch(() => false)) &&
          !stream.aborted &&
          !hub.closing.aborted;
        stream.onAbort(leave);
        hub.closing.addEventListener("abort", leave);
        const heartbeat = setInterval(leave, heartbeatMs);
        while (await open()) {
          const woken = new Promise<void>((resolve) => {
            wake = resolve;
          });
          const data = [...due].join(" ");
          due.clear();
          await stream.writeSSE({ data });
          await woken;
        }
        clearInterval(heartbeat);
        hub.closing.removeEventListener("abort", leave);
        unsubscribe();
      });
    },
  }),
  route({
    method: "get",
    path: "/api/audit",
    summary: "Export tokens, held calls, decisions, results and receipts, one JSON object a line",
    roles: seesAll,
    input: z.object({ since: moment.optional(), until: moment.optional() }),
    output: "application/x-ndjson",
    handle({ hub, input: { since, until }, context }) {
      async function* lines(): AsyncGenerator<Buffer> {
        const pages = auditTrail(hub.db, since ? Date.parse(since) : 0, until ? Date.parse(until) : Date.now() + 1);
        for await (const page of pages) {
          const rows = await shownTo({ hub, context }, page[0]?.kind ?? "", page);
          yield Buffer.from(rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
        }
      }
      const body = Readable.toWeb(Readable.from(lines(), { objectMode: false })) as ReadableStream;
      return context.body(body, 200, { "content-type": "application/x-ndjson", "transfer-encoding": "chunked" });
    },
  }),
  route({
    method: "get",
    path: "/metrics",
    summary: "Metrics for Prometheus",
    roles: seesAll,
    output: "text/plain",
    async handle({ hub, context }) {
      const { db, metrics } = hub;
      const pending = await db
        .selectFrom("approvals")
        .select(({ fn }) => fn.countAll<number>().as("count"))
        .where("state", "=", "pending")
        .where("expiresAt", ">", Date.now())
        .executeTakeFirstOrThrow();
      metrics.pendingApprovals.set(pending.count);
      const sessions = await sessionsOf(hub);
      for (const state of sessionStates)
        metrics.sessions.set({ state }, sessions.filter((row) => row.state === state).length);
      metrics.notifierProblems.set((await notifierProblems(hub)).length);
      metrics.memory.set(process.memoryUsage.rss());
      return context.text(await metrics.registry.metrics(), 200, { "content-type": metrics.registry.contentType });
    },
  }),
];
