import { z } from "zod";
import { heldTopic } from "../../features/approvals/notices.ts";
import { rule } from "../../features/approvals/rule.ts";
import { describeTooLate } from "../../features/approvals/state.ts";
import { getHeld, type HeldCall, listHeld } from "../../features/approvals/table.ts";
import { consumeHeld, holdCall, withdrawHeld } from "../../features/approvals/transitions.ts";
import { roles } from "../../features/hub/api.ts";
import { withdraw } from "../../features/notify/table.ts";
import { longPoll } from "../changes.ts";
import { shownTo } from "../content.ts";
import { inTransaction } from "../db/hub.ts";
import type { Hub } from "../hub.ts";
import { queueHeld } from "../notices.ts";
import { type Asked, type Route, refuse, route, text, time } from "../route.ts";
import { askedCall, heldCall, limit, number } from "../shapes.ts";

const longestWaitMs = 366 * 86_400_000;

const unknown = { 404: "There is no such call, or it is another machine's" };

const shown = async (asked: Asked<unknown>, held: HeldCall): Promise<HeldCall> =>
  (await shownTo(asked, "approval", [held]))[0] as HeldCall;

async function find(asked: Asked<unknown>): Promise<HeldCall> {
  const held = await getHeld(asked.hub.db, asked.id);
  const mayRead = held && held.machine === (asked.machine ?? held.machine);
  return mayRead ? shown(asked, held) : refuse(404, "There is no such held call.");
}

/** Wakes whoever waits for a call that was just decided or withdrawn, and drops its notice if that is unsent. */
export function announceRuling({ db, changes, metrics }: Hub, { id, state }: HeldCall): void {
  changes.announce(`held ${id}`);
  metrics.closedApprovals.inc({ state });
  withdraw(db, heldTopic(id)).catch(() => {});
}

const ruling = (verb: "approve" | "deny", summary: string): Route =>
  route({
    method: "post",
    path: `/api/approvals/:id/${verb}`,
    summary,
    roles: ["approver"],
    input: z.object({
      note: text(4000).optional().describe("With a denial, the reason that the model is given"),
      via: z.enum(["page", "command", "api"]).default("api").describe("Where the answer is given"),
    }),
    output: heldCall,
    refusals: { ...unknown, 409: "The call was decided already, expired or was withdrawn" },
    async handle(asked) {
      const { hub, id, caller, input } = asked;
      const answer = { ...input, approve: verb === "approve", by: caller.name };
      const ruled = await rule(hub.db, id, answer, (stored) => announceRuling(hub, stored));
      const { held, won } = ruled ?? refuse(404, "There is no such held call.");
      if (!won) refuse(409, describeTooLate(held));
      return shown(asked, held);
    },
  });

export const approvalRoutes = [
  route({
    method: "get",
    path: "/api/approvals",
    summary: "List held calls, newest first",
    roles,
    input: z.object({
      all: z.stringbool().optional().describe("Also those that no longer wait"),
      untaken: z.stringbool().optional().describe("Also those whose session has yet to take its answer"),
      id: text(100).optional().describe("An id, or its start"),
      session: text(200).optional(),
      run: text(200).optional(),
      limit: limit(1000),
    }),
    output: z.array(heldCall),
    handle: async (asked) =>
      shownTo(asked, "approval", await listHeld(asked.hub.db, { ...asked.input, machine: asked.machine })),
  }),
  route({
    method: "post",
    path: "/api/approvals",
    summary: "Hold a call, or find it again",
    roles: ["machine"],
    input: askedCall.extend({ waitMs: z.number().nonnegative().max(longestWaitMs) }),
    output: heldCall.extend({ now: time.describe("The hub's clock") }),
    async handle({ hub, caller, input }) {
      const held = await inTransaction(hub.db, async (db) => {
        const { held, created } = await holdCall(db, input, caller.name);
        if (created) await queueHeld(hub, db, held);
        return held;
      });
      hub.changes.announce(`held ${held.id}`);
      return { ...held, now: Date.now() };
    },
  }),
  route({
    method: "get",
    path: "/api/approvals/:id",
    summary: "Read a held call, or wait for its answer",
    roles,
    input: z.object({ wait: number.max(50).default(0).describe("Seconds to wait for while it is pending") }),
    output: heldCall,
    refusals: unknown,
    async handle(asked) {
      const { hub, id, input, context } = asked;
      const poll = {
        topic: `held ${id}` as const,
        seconds: input.wait,
        signals: [hub.closing, context.req.raw.signal],
      };
      return longPoll(
        hub.changes,
        poll,
        () => find(asked),
        ({ state }) => state !== "pending",
      );
    },
  }),
  ruling("approve", "Approve a held call"),
  ruling("deny", "Deny a held call"),
  route({
    method: "post",
    path: "/api/approvals/:id/use",
    summary: "Take the answer. An approval is granted to one nonce only",
    roles: ["machine"],
    input: z.object({ nonce: text(100).describe("The same on each retry, as an answer can be lost") }),
    output: z.object({ granted: z.boolean() }),
    refusals: unknown,
    handle: async (asked) => ({ granted: await consumeHeld(asked.hub.db, (await find(asked)).id, asked.input.nonce) }),
  }),
  route({
    method: "post",
    path: "/api/approvals/:id/withdraw",
    summary: "Close a call that its session no longer waits for",
    roles: ["machine"],
    output: heldCall,
    refusals: unknown,
    async handle(asked) {
      const before = await find(asked);
      await withdrawHeld(asked.hub.db, before.id);
      const held = await find(asked);
      if (before.state === "pending" && held.state === "withdrawn") announceRuling(asked.hub, held);
      return held;
    },
  }),
];
