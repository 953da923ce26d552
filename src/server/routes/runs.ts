import { z } from "zod";
import { roles } from "../../features/hub/api.ts";
import { listSteps, undoStep } from "../../features/timeline/api.ts";
import { Failure } from "../../lib/errors.ts";
import { patchesOf } from "../../runs/changes.ts";
import { longestReply, type Order, orderActions, startWorker } from "../../runs/orders.ts";
import {
  findRecord,
  phaseOf,
  type RunPhase,
  type RunRecord,
  readEnded,
  runIds,
  runPhases,
  unfinishedRuns,
} from "../../runs/record.ts";
import { whyNotContinued } from "../../runs/run.ts";
import { listInbox, patchRow, sentPatches } from "../../runs/table.ts";
import { openWorkspace } from "../../runtime/workspace.ts";
import * as fields from "../../store/fields.ts";
import { longPoll } from "../changes.ts";
import { seesOwnContent } from "../content.ts";
import { giveOrder, listListeners, noteListener } from "../db/listeners.ts";
import { listLostRuns } from "../db/lost-runs.ts";
import type { Listener } from "../db/table.ts";
import type { Hub } from "../hub.ts";
import { type Asked, type Route, refuse, route, text, time } from "../route.ts";

// This machine's own runs are read from its state folder, and ordered about directly. Another machine's run takes
// orders only by asking for them (`runs/listen.ts`), which it does only if it was started with that allowed.

const runView = z.object({
  id: z.string(),
  machine: z.string(),
  phase: z.enum(runPhases).describe("`abandoned`: it has not ended, and its process is gone"),
  folder: z.string().describe("Empty for another machine's, while it takes orders"),
  at: time.optional().describe("When another machine's run that is lost was last heard of"),
  takesOrders: z.boolean().describe("The caller may stop it, resume it or reply to it"),
});

const step = z.object({
  id: z.string(),
  at: time,
  label: z.string(),
  files: z.int(),
  sample: z.array(z.string()),
  undone: z.boolean(),
});

const review = z.object({
  patches: z.array(patchRow(fields)).describe("Masked, and in the order of the result's diffstat"),
  missing: z.string().describe("Why there is no diff, if there is none"),
  steps: z.array(step).describe("Newest first. Only the token of `ui` gets them"),
  refusal: z.string().describe("Why the run cannot be replied to, if it cannot"),
});

const undone = z.object({ done: z.boolean(), changedSince: z.array(z.string()), missing: z.array(z.string()) });

export type RunView = z.infer<typeof runView>;
export type RunReview = z.infer<typeof review>;
export type Undone = z.infer<typeof undone>;

const shownDiffSize = 2_000_000;

const commandFor = (id: string, { action }: Order): string =>
  ({ reply: `reply ${id} "…"`, resume: `run --resume ${id}`, stop: `stop ${id}` })[action];

const notListening = (id: string, order: Order): string =>
  `Use \`tenterhook ${commandFor(id, order)}\` on this run's machine. A hub reaches only a run that was started with ` +
  "`--allow-replies`, until a day after its end and while its machine is up.";

/** An order may name its run by the start of its id. */
const names = (start: string, id: string): boolean => start.length >= 4 && id.startsWith(start);

function ownRecord({ local, dirs }: Hub, start: string): RunRecord | undefined {
  const [id, other] = local ? runIds(dirs).filter((each) => names(start, each)) : [];
  return id && !other ? findRecord(dirs, id) : undefined;
}

const mayOrder = ({ caller, context }: Asked<unknown>, record: RunRecord): boolean =>
  context.get("isOwner") || (caller.role === "approver" && Boolean(record.replies));

function whyNot(phase: RunPhase, { action }: Order, otherwise: () => string): string {
  if (action === "stop") return phase === "ended" ? "This run has ended already." : "";
  return phase === "working" ? "This run is at work. Wait for its result, or stop it." : otherwise();
}

/** How an order for a run would be carried out, or why it would not be. */
async function wayTo(
  asked: Asked<unknown>,
  order: Order,
): Promise<{ refusal: string; listener?: Listener; record?: RunRecord }> {
  const { hub, id } = asked;
  const record = ownRecord(hub, id);
  // A listener has the run's own environment, so it is preferred.
  const [listener, other] = (await listListeners(hub.db)).filter((each) => names(id, each.id));
  if (other) return { refusal: `More than one run starts with ${id}.` };
  if (listener) return { listener, refusal: whyNot(listener.phase as RunPhase, order, () => listener.refusal) };
  if (!record && asked.context.get("isOwner")) return { refusal: "This run is no longer kept." };
  if (!record || !mayOrder(asked, record)) return { refusal: notListening(id, order) };
  const phase = phaseOf(hub.dirs, record.id);
  return {
    record,
    refusal: whyNot(phase, order, () => whyNotContinued(record, phase, { reply: order.text }, hub.env)),
  };
}

const summaries = {
  reply: "Continue a run's session with a person's words",
  resume: "Pick up a run that did not finish",
  stop: "End a run",
};

const orderRoute = (action: Order["action"]): Route =>
  route({
    method: "post",
    path: `/api/runs/:id/${action}`,
    summary: summaries[action],
    roles: ["approver"],
    input: z.object(
      action === "reply" ? { text: text(longestReply).refine((given) => given.trim(), "it is empty") } : {},
    ) as z.ZodType<{ text?: string }>,
    output: z.object({ id: z.string(), machine: z.string() }),
    refusals: { 409: "The run takes no orders, or not this one now" },
    async handle(asked) {
      const { hub, input } = asked;
      const order = { action, text: input.text };
      const { refusal, listener, record } = await wayTo(asked, order);
      if (refusal) refuse(409, refusal);
      const { id } = listener ?? record ?? asked;
      if (!listener) startWorker(id, order, hub.env);
      else if (await giveOrder(hub.db, listener, order)) hub.changes.announce(`order ${listener.id}`);
      else refuse(409, "This run has yet to take an earlier order.");
      return { id, machine: listener?.machine ?? "" };
    },
  });

async function diffOf(asked: Asked<unknown>, machine: string): Promise<Pick<RunReview, "patches" | "missing">> {
  const { hub, id } = asked;
  const record = hub.local && !machine ? readEnded(hub.dirs, id) : undefined;
  // Opening the workspace tells the mask of that project's secret values.
  if (record) await openWorkspace(record.cwd, hub.env);
  const patches =
    record?.changes && (await seesOwnContent(asked))
      ? await patchesOf(hub.dirs, hub.env, record.changes, shownDiffSize)
      : await sentPatches(hub.db, id);
  if (patches) return { patches, missing: "" };
  const missing =
    record || machine
      ? `The diff stays on its machine, where \`tenterhook diff ${id}\` shows it. With \`hub: { content: true }\` there, diffs show here.`
      : "The diff is no longer kept.";
  return { patches: [], missing };
}

const stepsOf = ({ dirs }: Hub, { session }: RunRecord) => listSteps(dirs, { who: { session }, limit: 200 });

export const runRoutes = [
  route({
    method: "get",
    path: "/api/runs",
    summary: "List this machine's runs that have not ended, and other machines' runs that take orders or are lost",
    roles: ["approver", "observer"],
    output: z.array(runView),
    async handle(asked): Promise<RunView[]> {
      const { hub, caller } = asked;
      const own = (hub.local ? unfinishedRuns(hub.dirs) : []).map((record) => {
        const { id, cwd: folder } = record;
        return { id, machine: "", folder, phase: phaseOf(hub.dirs, id), takesOrders: mayOrder(asked, record) };
      });
      const takesOrders = caller.role === "approver";
      const listening = (await listListeners(hub.db)).map(
        ({ id, machine, phase }): RunView => ({ id, machine, folder: "", phase: phase as RunPhase, takesOrders }),
      );
      const lost = (await listLostRuns(hub.db)).map(
        (run): RunView => ({ ...run, phase: "abandoned", takesOrders: false }),
      );
      return [...own, ...listening, ...lost].filter(
        ({ id }, place, all) => all.findIndex((run) => run.id === id) === place,
      );
    },
  }),
  route({
    method: "get",
    path: "/api/runs/:id/review",
    summary: "A result's diff and steps, and whether the run takes a reply",
    roles,
    output: review,
    refusals: { 404: "There is no such result" },
    async handle(asked): Promise<RunReview> {
      const { hub, id, machine, context } = asked;
      const [item] = await listInbox(hub.db, { id, machine, limit: 1 });
      if (item?.id !== id) refuse(404, "There is no result of such a run.");
      const record = context.get("isOwner") ? ownRecord(hub, id) : undefined;
      const steps = record ? (await stepsOf(hub, record)).filter(({ files }) => files) : [];
      const { refusal } = await wayTo(asked, { action: "reply", text: "any" });
      return { ...(await diffOf(asked, item.machine)), steps: steps.map((each) => step.parse(each)), refusal };
    },
  }),
  ...orderActions.map(orderRoute),
  route({
    method: "post",
    path: "/api/runs/:id/undo",
    summary: "Take back one step of a run of this machine. Only the token of `ui` may",
    roles: ["approver"],
    input: z.object({ step: text(20), force: z.boolean().optional().describe("Also where a file has changed since") }),
    output: undone,
    refusals: { 404: "There is no such step of that run", 409: "The step cannot be taken back" },
    async handle({ hub, id, input, context }): Promise<Undone> {
      if (!context.get("isOwner"))
        refuse(403, "Files are changed only from their own machine. Use `tenterhook undo` there.");
      const record = ownRecord(hub, id);
      const found = record && (await stepsOf(hub, record)).find((each) => each.id === input.step);
      if (!found) refuse(404, "There is no such step of that run.");
      const result = await undoStep(await openWorkspace(found.root, hub.env), found.id, { force: input.force }).catch(
        (error: unknown) => (error instanceof Failure ? refuse(409, error.message) : Promise.reject(error)),
      );
      return undone.parse(result);
    },
  }),
  route({
    method: "post",
    path: "/api/runs/:id/listen",
    summary: "Ask for orders for a run of the caller's. An order is given again until it is named as taken",
    roles: ["machine"],
    input: z.object({
      phase: z.enum(runPhases).optional().describe("Absent when the run asks no more"),
      refusal: fields.clipped(1000).default(""),
      taken: text(100).default(""),
      wait: z.int().min(0).max(50).default(0),
    }),
    output: z.object({
      order: z.object({ id: z.string(), action: z.enum(orderActions), text: z.string() }).optional(),
    }),
    async handle({ hub, id, caller, input, context }) {
      const key = { id, machine: caller.name };
      await noteListener(hub.db, key, input);
      hub.changes.announce("events");
      const poll = {
        topic: `order ${id}` as const,
        seconds: input.wait,
        signals: [hub.closing, context.req.raw.signal],
      };
      const [own] = await longPoll(
        hub.changes,
        poll,
        () => listListeners(hub.db, key),
        ([each]) => each?.orderId !== "",
      );
      return { order: own?.orderId ? { id: own.orderId, action: own.action, text: own.text } : undefined };
    },
  }),
];
