import type { HookEvent, ToolFields } from "../contract/events.ts";
import { events } from "../contract/table.ts";
import { titleOf } from "./label.ts";
import type { LabelledReading } from "./merge.ts";
import type { Result } from "./result.ts";
import type { RuleFolders } from "./rules.ts";
import { loadRules } from "./select.ts";
import { inputFault } from "./tools.ts";
import type { Permissions } from "./types.ts";

/** What the host weighs beside the hooks before it runs a tool. */
export interface PermissionContext {
  permissions: Permissions;
  places: RuleFolders;
  attended: boolean;
  preApproved: boolean;
  askPerson?(call: ToolFields, reason: string): Promise<boolean>;
  fire(event: HookEvent<"PermissionRequest">): Promise<Result>;
}

const needNoApproval = ["Read", "Glob", "Grep", "Agent", "TodoWrite"];
const editors = ["Edit", "Write", "NotebookEdit"];

function block(result: Result, effect: string, toModel: string): void {
  result.blocked = true;
  result.effects.push(effect);
  result.toModel.push(toModel);
}

/** When it is the permission flow that refuses a call, the host forgets a hook's `continue: false`. */
function refuse(result: Result, effect: string, toModel: string): void {
  if (result.event === "PreToolUse" && result.endsTurn) {
    result.effects = result.effects.filter((does) => does !== events.PreToolUse.can.endTurn?.does);
    Object.assign(result, { endsTurn: false, toModelLater: [] });
  }
  block(result, effect, toModel);
}

async function ruleFor(
  kind: "deny" | "ask",
  call: ToolFields,
  { permissions, places }: PermissionContext,
): Promise<string | undefined> {
  return permissions[kind].length ? (await loadRules()).firstCovering(permissions[kind], call, places) : undefined;
}

/** Refuses a call that a hook has made invalid, or that a deny rule covers. */
async function refusedOutright(
  event: HookEvent & ToolFields,
  result: Result,
  gate: PermissionContext,
): Promise<boolean> {
  const { tool_name: tool } = event;
  const fault = result.updatedInput && inputFault(tool, result.updatedInput);
  if (fault) {
    const told = `${result.event} hook for ${tool} returned updatedInput that failed schema validation: ${fault}`;
    // The hooks' context goes with it.
    result.toModel.length = 0;
    block(result, "The new input is invalid, so the call is refused", told);
    return true;
  }
  const rule = await ruleFor("deny", { ...event, tool_input: result.updatedInput ?? event.tool_input }, gate);
  if (rule) refuse(result, `The deny rule ${rule} refuses the call`, `Permission to use ${tool} has been denied.`);
  return rule !== undefined;
}

async function isApproved(
  call: HookEvent & ToolFields,
  { preApproved, permissions, places }: PermissionContext,
): Promise<boolean> {
  const { permission_mode: mode, tool_name: tool } = call;
  if (preApproved || mode === "bypassPermissions" || needNoApproval.includes(tool)) return true;
  if (mode === "acceptEdits" && editors.includes(tool)) return true;
  return permissions.allow.length > 0 && (await loadRules()).allCovered(permissions.allow, call, places);
}

/** What follows the PermissionRequest hooks: their rewrite is checked, and their silence leaves it to the person. */
export async function settleRequest(
  event: HookEvent<"PermissionRequest">,
  result: Result,
  gate: PermissionContext,
  reason = `Claude requested permissions to use ${event.tool_name}, but you haven't granted it yet.`,
): Promise<void> {
  if (result.verdict === "allow" && result.updatedInput) {
    if (await refusedOutright(event, result, gate)) return;
    // A new input meets the ask rules again, even if it is the same as the old one.
    const rule = await ruleFor("ask", { ...event, tool_input: result.updatedInput }, gate);
    if (rule) result.effects = [`The ask rule ${rule} covers the new input, so the hook's approval does not count`];
    else return;
  } else if (result.verdict) return;
  if (await gate.askPerson?.(event, reason)) result.effects.push("The person approves the call");
  else if (gate.askPerson) refuse(result, "The person refuses the call", "The user rejected this tool use.");
  else refuse(result, `The person is asked${gate.attended ? "" : ", so a headless run refuses the call"}`, reason);
}

function absorb(result: Result, request: Result): void {
  if (request.blocked) refuse(result, request.effects.pop() ?? "", request.toModel.pop() ?? "");
  // An interrupt drops the PreToolUse hooks' context.
  if (request.endsTurn) Object.assign(result, { endsTurn: true, toModel: result.toModel.slice(-1) });
  result.updatedInput = request.updatedInput ?? result.updatedInput;
  for (const list of ["effects", "toModel", "toModelLater", "toUser", "races"] as const)
    result[list].push(...request[list]);
  result.trace.push(...request.trace);
}

/** The host's permission flow after the PreToolUse hooks. It fires PermissionRequest where the host would. */
export async function settleCall(
  event: HookEvent<"PreToolUse">,
  said: LabelledReading[],
  result: Result,
  gate: PermissionContext,
): Promise<void> {
  const { can } = events.PreToolUse;
  const { deny, ask } = gate.permissions;
  const isRoutine = gate.preApproved && !result.verdict && !result.updatedInput && !deny.length && !ask.length;
  if (result.blocked || isRoutine) return;
  if (result.verdict === "defer" && !gate.attended) {
    Object.assign(result, { blocked: true, endsTurn: true, effects: [can.defer?.does] });
    return;
  }
  if (await refusedOutright(event, result, gate)) return;

  const { tool_use_id: _, ...common } = event;
  const call = { ...common, tool_input: result.updatedInput ?? event.tool_input };
  const rule = await ruleFor("ask", call, gate);
  // Where an ask rule covers the call, the question is the rule's, and the hooks' reasons are dropped.
  const asks = rule
    ? []
    : said.flatMap(({ answers }) => answers.flatMap((one) => (one.kind === "ask" ? one.reason : [])));
  if (new Set(asks).size > 1) result.races.push(`${asks.length} hooks asked: the reason that finishes first is shown.`);
  const asked = asks.length ? asks[0] || `Hook ${titleOf(event)} asked for confirmation for this tool` : undefined;
  if (asked) result.toUser.push(asked);
  if (asked && !gate.attended && !gate.askPerson) return refuse(result, can.ask?.does ?? "", asked);

  if (rule) result.effects.push(`The ask rule ${rule} covers the call`);
  if (!asked && !rule && result.verdict === "allow") result.effects.push(can.allow?.does ?? "");
  if (!asked && !rule && (result.verdict === "allow" || (await isApproved(call, gate)))) return;

  const request = { ...call, hook_event_name: "PermissionRequest" as const };
  const answered = await gate.fire(request);
  await settleRequest(request, answered, gate, asked);
  absorb(result, answered);
}
