import { basename } from "node:path";
import { describeState } from "../features/approvals/state.ts";
import type { Notice } from "../features/notify/api.ts";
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

export function resultNotice(item: InboxItem, base?: string): Notice {
  const { id, status, verified, result, project, machine, session, filesChanged, costUsd } = item;
  return {
    key: `result ${machine} ${id}`,
    kind: "result",
    title: `${titleOf(item)}${machine && ` on ${machine}`}: ${status}`,
    body: [...factLines(item, 5), "", clip(result, 15_000)].join("\n").trim(),
    link: base,
    data: { id, status, verified, result, project, machine, session, filesChanged, costUsd },
  };
}
