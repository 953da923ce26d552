import { describeOutcome } from "../features/approvals/state.ts";
import type { Notice } from "../features/notify/api.ts";
import { describeDiffstat } from "../lib/text/diffstat.ts";
import { formatDuration } from "../lib/text/duration.ts";
import { clip, firstLines, folderName, formatCost, oneLine, plural } from "../lib/text/text.ts";
import type { InboxItem, RunStatus } from "./table.ts";

/** The agent did not get to its end, so `run --resume` can pick the run up. */
export const isUnfinished = (status: RunStatus): boolean =>
  ["failed", "timed out", "over budget", "stopped"].includes(status);

export const titleOf = ({ name, title, project }: InboxItem): string => name || title || folderName(project);

/** With the project, where the title does not stand for it. */
export const headingOf = (item: InboxItem): string =>
  `${titleOf(item)}${!item.name && item.title ? ` (${folderName(item.project)})` : ""}${item.machine && ` on ${item.machine}`}`;

const short = (text: string): string => clip(oneLine(text), 120);

export const describeChanges = ({ followed, diffstat, filesChanged }: InboxItem): string =>
  followed ? describeDiffstat(diffstat, filesChanged) : "Its files are not known: the timeline did not follow it";

/** The facts of a run, a line each, with at most `count` items of each list. */
export function factLines(item: InboxItem, count: number): string[] {
  const { detail, gates, concerns, proof, branch, worktree, commits, diffstat, files, filesChanged, held, refused } =
    item;
  const names = diffstat.length ? diffstat.map(({ path, review }) => (review ? `${path} (${review})` : path)) : files;
  const committed = commits.length ? `, ${plural(commits.length, "commit")}` : "";
  const changed = filesChanged
    ? `${plural(filesChanged, "file")} changed: ${firstLines(names, count, filesChanged).join(", ")}`
    : "";
  return [
    detail,
    gates.length ? `Gates: ${gates.map(({ name, status }) => `${name} ${status}`).join(", ")}` : "",
    ...firstLines(concerns, count),
    ...firstLines(proof, count),
    branch && `Branch: ${branch}${committed}${worktree && `, in ${worktree}`}`,
    ...firstLines(
      commits.map(({ id, subject }) => `  ${id.slice(0, 7)} ${short(subject)}`),
      count,
    ),
    changed
      ? `${changed}${diffstat.length ? `; ${describeChanges(item).replace(/^.*?, /, "")}` : ""}`
      : describeChanges(item),
    ...firstLines(
      held.map((call) => `Held: ${short(call.summary)} (${describeOutcome(call)})`),
      count,
    ),
    ...firstLines(
      refused.map(({ summary }) => `Refused: ${short(summary)}`),
      count,
    ),
    `Cost: ${formatCost(item.costUsd)}, in ${formatDuration(item.durationMs)}`,
  ].filter(Boolean);
}

export function resultNotice(item: InboxItem, base?: string): Notice {
  const { id, at, status, verified, result, question, project, machine, session, filesChanged, costUsd, branch } = item;
  const asked = question ? [question, "", `Answer with: tenterhook reply ${id} "…"`, ""] : [];
  return {
    key: `result ${machine} ${id} ${at}`,
    kind: "result",
    title: `${clip(headingOf(item), 105)}: ${question && "has a question, "}${status}`,
    body: [...asked, ...factLines(item, 5), "", result === question ? "" : clip(result, 15_000)].join("\n").trim(),
    link: base && `${base.replace(/\/+$/, "")}/#/inbox?run=${id}`,
    data: { id, status, verified, result, question, project, branch, machine, session, filesChanged, costUsd },
  };
}
