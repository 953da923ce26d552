import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import type { Answered } from "../../../runtime/answer.ts";

type SeenEvent = NonNullable<Answered["seen"]>;

/**
 * Most PostToolBatch events are of no use to any feature. A marker file in the daemon's folder lets the relay exit
 * at once for those. Call the result before each reply, so that the mark is right when the batch ends.
 */
export function quietBatches(folder: string): (seen: SeenEvent) => void {
  const sessions = new Map<string, { quiet: boolean; waiting: Set<string> }>();
  return ({ incoming: { event, session }, batch }) => {
    if (!/^[\w-]{1,100}$/.test(session.id)) return;
    const state = sessions.get(session.id) ?? { quiet: false, waiting: new Set() };
    const agent = session.agent?.id ?? "";
    if (batch === "requested") state.waiting.add(agent);
    else if (["PostToolBatch", "Stop", "SubagentStop"].includes(event.hook_event_name)) state.waiting.delete(agent);

    const ended = event.hook_event_name === "SessionEnd";
    const quiet = !ended && batch !== "always" && state.waiting.size === 0;
    const mark = join(folder, `quiet.${session.id}`);
    if (quiet !== state.quiet) attempt(() => (quiet ? writeFileSync(mark, "") : rmSync(mark, { force: true })));
    if (ended) sessions.delete(session.id);
    else sessions.set(session.id, { ...state, quiet });
  };
}
