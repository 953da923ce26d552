import { isOlder, modsSince } from "../../../contract/versions.ts";
import type { Engine, Settings } from "./api.ts";
import { askBridge, bridgeStarts } from "./bridge.ts";
import { isTakenOver, type Orders, ordersIn, pluginOrders, takenOver } from "./entries.ts";

/** A settings hook's answer, which is also the bridge's. */
export interface HookJson {
  reason?: string;
  stopReason?: string;
  systemMessage?: string;
  hookSpecificOutput?: {
    additionalContext?: string;
    updatedToolOutput?: unknown;
    updatedInput?: Record<string, unknown>;
    permissionDecision?: string;
    permissionDecisionReason?: string;
  };
}

/** Undefined until the host has shown this worker its settings. */
let known: { orders?: Orders } | undefined;

function ownOrders($: Engine, settings: Settings): Orders | undefined {
  return $.plugin.name === "tenterhook" ? pluginOrders(settings) : undefined;
}

/** An old host loads the mod, but lacks what the bridge needs. */
async function hostIsTooOld($: Engine): Promise<boolean> {
  return isOlder((await $.session.version()).version, modsSince);
}

/** Nothing is taken over unless the bridge starts. */
async function ordersFor($: Engine, settings: Settings, managed?: Settings): Promise<Orders | undefined> {
  if (isTakenOver(settings) || (await hostIsTooOld($))) return undefined;
  for (const orders of [ordersIn(settings, managed), ownOrders($, settings)])
    if (orders && (await bridgeStarts($, orders.bridge))) return orders;
  return undefined;
}

/** Reads the orders from the host's merged settings, and resolves to the settings that it is to go by. */
export async function takeOrders($: Engine, settings: Settings, managed?: Settings): Promise<Settings> {
  const orders = await ordersFor($, settings, managed);
  known = { orders };
  // Entries that cannot be marked learn from this variable that the mod is loaded.
  if (orders?.fixed) await $.env.set("TENTERHOOK_MOD", (await $.process.hookEnv()).CLAUDE_PID);
  return orders ? takenOver(settings, orders) : settings;
}

const sources = ["user", "project", "local", "flag", "policy"];

export async function currentOrders($: Engine): Promise<Orders | undefined> {
  if (!known && (await hostIsTooOld($))) known = {};
  if (known) return known.orders;
  // A new worker can get a call while the host still goes by what the last one took over, so the merge will not do.
  const layers = await Promise.all(sources.map((source) => $.settings.read({ source })));
  const groupsOf = (event: string) => layers.flatMap(({ hooks }) => hooks?.[event] ?? []);
  const events = ["PreToolUse", "PostToolUse", "PostToolUseFailure"];
  const hooks = Object.fromEntries(events.map((event) => [event, groupsOf(event)]));
  return ordersIn({ hooks }, layers.at(-1)) ?? ownOrders($, { hooks });
}

/** True only if the mod surely has no such order, for a hook that has failed and can ask nothing more. */
export const lacksOrder = (order: "wayBack" | "guard" | "modelHooks"): boolean =>
  known !== undefined && !known.orders?.[order];

export async function ask($: Engine, { bridge }: Orders, event: string, payload: object): Promise<HookJson> {
  const answer: HookJson = JSON.parse((await askBridge($, bridge, event, payload)) || "{}");
  if (answer.systemMessage) $.ui.log(answer.systemMessage);
  return answer;
}
