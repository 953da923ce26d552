import { basename } from "node:path";
import { describeState } from "../features/approvals/state.ts";
import { formatDuration } from "../lib/text/duration.ts";
import { clip, firstLines, oneLine, plural } from "../lib/text/text.ts";
import type { InboxItem } from "./table.ts";

export const titleOf = ({ name, project }: InboxItem): string => name || basename(project);

const short = (text: string): string => clip(oneLine(text), 120);

/** The facts of a run, a line each, with at most `count` items of each list. */
export function factLines(item: InboxItem, count: number): string[] {
  const { detail, gates, concerns, files, filesChanged, held, refused, costUsd, durationMs } = item;
  return [
    ...(detail ? [detail] : []),
    ...(gates.length ? [`Gates: ${gates.map(({ name, status }) => `${name} ${status}`).join(", ")}`] : []),
    ...firstLines(concerns, count),
    filesChanged
      ? `${plural(filesChanged, "file")} changed: ${firstLines(files, count, filesChanged).join(", ")}`
      : "No file changed",
    ...firstLines(
      held.map((call) => `Held: ${short(call.summary)} (${describeState(call)})`),
      count,
    ),
    ...firstLines(
      refused.map(({ summary }) => `Refused: ${short(summary)}`),
      count,
    ),
    `Cost: $${costUsd.toFixed(costUsd < 0.01 && costUsd > 0 ? 4 : 2)}, in ${formatDuration(durationMs)}`,
  ];
}
