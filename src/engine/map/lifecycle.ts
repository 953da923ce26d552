import type { EventName } from "../../contract/events.ts";
import { events, stages } from "../../contract/table.ts";
import { clip, oneLine, visible } from "../../lib/text/text.ts";
import { labelOf } from "../label.ts";
import type { Settings } from "../settings.ts";

/** A hook to draw at its event. */
export interface Placed {
  event: EventName;
  label: string;
}

export interface MapEvent {
  event: EventName;
  /** What a refusal does here. Absent where it stops nothing. */
  blocks?: string;
  hooks: string[];
}

export interface MapStage extends MapEvent {
  when: string;
  others: MapEvent[];
}

/** The ways back: more calls in the same turn, and a further turn. */
export const loops = [
  { from: "PostToolBatch", to: "PreToolUse", label: "next call" },
  { from: "Stop", to: "UserPromptSubmit", label: "next prompt" },
] as const;

/** Folders and URLs' paths are left out: they are long, and a webhook's is its secret. */
const shortened = (label: string): string =>
  /\btenterhook\b/i.test(label.replaceAll(".tenterhook/", ""))
    ? "tenterhook"
    : label.replace(/\w+:\/\/(?:[^\s/]*@)?([^\s/?]+)\S*|(?<!\S)[^\s]*\/(?=[^\s/])/g, (_, host = "") => host);

/** The hooks that the host would run. */
export const placedHooks = ({ hooks }: Settings): Placed[] =>
  hooks
    .filter(({ off }) => !off)
    .map(({ event, matcher, handler }) => {
      const name = handler.type === "mcp_tool" ? labelOf(handler) : shortened(labelOf(handler).slice(0, 2000));
      const kind = handler.type === "command" ? "" : `${handler.type}: `;
      return { event, label: `${matcher && matcher !== "*" ? `[${clip(matcher, 20)}] ` : ""}${kind}${name}` };
    });

function blocksOf(event: EventName): string | undefined {
  const { can, replacesHost } = events[event];
  const refusal = can.deny ?? can.block;
  if (replacesHost) return "Takes over the host's work";
  return refusal?.prevents ? refusal.does.replaceAll("`", "") : undefined;
}

export function lifecycle(placed: readonly Placed[] = []): MapStage[] {
  const entry = (event: EventName): MapEvent => ({
    event,
    blocks: blocksOf(event),
    hooks: placed.filter((hook) => hook.event === event).map(({ label }) => clip(visible(oneLine(label)), 44)),
  });
  return stages.map(({ event, when, others }) => ({ ...entry(event), when, others: others.map(entry) }));
}
