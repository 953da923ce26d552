import type { HookEvent } from "../contract/events.ts";
import { clip } from "../lib/text/text.ts";
import type { Ended } from "../sdk/ended.ts";
import type { Incoming } from "./host.ts";
import type { HostOutput } from "./output.ts";

export type EndEvent = HookEvent<"PostToolUse" | "PostToolUseFailure">;

export const isEnd = (event: HookEvent): event is EndEvent =>
  event.hook_event_name === "PostToolUse" || event.hook_event_name === "PostToolUseFailure";

/** The end of a call, from its event and from what only its host can tell. */
export function endingOf(
  event: EndEvent,
  output: HostOutput,
  known: Partial<Ended> = {},
): Pick<Incoming, "ended" | "output"> {
  const failed = event.hook_event_name === "PostToolUseFailure";
  const ended = {
    id: event.tool_use_id,
    ran: true,
    failed,
    interrupted: failed && event.is_interrupt === true,
    background: false,
    durationMs: event.duration_ms,
    result: failed ? event.error : event.tool_response,
    output,
    ...known,
  };
  return { ended, output };
}

/** The exit code of a shell call, where its host writes one into the output only if it is not zero. */
export function exitCodeIn(event: EndEvent, found: RegExpMatchArray | null): number | undefined {
  if (!["Bash", "PowerShell"].includes(event.tool_name)) return undefined;
  return found ? Number(found[1]) : event.hook_event_name === "PostToolUse" ? 0 : undefined;
}

/** What Gemini shows of a long output. It does not cut a hook's reason. */
const maxReason = 40_000;

/** For a host that can replace a result only with the reason of a block, which the model would take for a failure. */
export function blockReasonFor({ output }: Incoming): string | undefined {
  const text = output?.replacement;
  if (typeof text !== "string") return undefined;
  const shown =
    text.length > maxReason
      ? `${clip(text, maxReason / 4)}\n[The middle is left out.]${text.slice(-0.75 * maxReason).replace(/^[\uDC00-\uDFFF]/, "")}`
      : text;
  return `[The call ran. Tenterhook edited its output.]\n${shown}`;
}
