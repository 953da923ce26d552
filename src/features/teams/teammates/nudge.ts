import { type Answer, block } from "../../../contract/answers.ts";
import { clip, oneLine } from "../../../lib/text/text.ts";
import type { FeatureContext } from "../../../sdk/feature.ts";
import { stateOf } from "../../../store/state.ts";
import { readTasks, type Task } from "./task-list.ts";

interface Nudges {
  used: number;
  /** The tasks that it was sent back for, and has not completed. */
  waiting: string[];
}

/** Its own open tasks first, then those that nobody has taken. */
function workFor(name: string, tasks: Task[]): Task[] {
  const open = tasks.filter(({ status }) => status === "pending" || status === "in_progress");
  const openIds = new Set(open.map(({ id }) => id));
  const ready = open.filter(({ blockedBy }) => !blockedBy.some((id) => openIds.has(id)));
  return [
    ...ready.filter(({ owner }) => owner === name),
    ...ready.filter(({ owner, status }) => !owner && status === "pending"),
  ];
}

export async function nudge(
  context: FeatureContext<"TeammateIdle">,
  max: number,
): Promise<Answer<"block"> | undefined> {
  const { event, env, session, dirs } = context;
  const name = event.teammate_name;
  const tasks = readTasks(env, event.team_name, session.id);
  const work = name ? workFor(name, tasks) : [];
  if (!work.length) return undefined;

  const state = stateOf(dirs, ["teammates", session.host, session.id, name]);
  const last = await state.get<Nudges>("nudges");
  // The host clears a list once all of it is complete, so a task that is gone counts too.
  const isDone = (id: string): boolean =>
    tasks.every((task) => task.id !== id || (task.status === "completed" && (task.owner || name) === name));
  const used = !last || last.waiting.some(isDone) ? 0 : last.used;
  if (used >= max) return undefined;
  await state.set("nudges", { used: used + 1, waiting: work.map(({ id }) => id) } satisfies Nudges);
  const lines = work
    .slice(0, 5)
    .map(({ id, subject, owner }) => `- #${id} ${clip(oneLine(subject), 120)} (${owner ? "yours" : "unclaimed"})`);
  return block(
    [
      `The task list still holds work that you can do now (reminder ${used + 1} of at most ${max}):`,
      ...lines,
      "Go on with the first, claiming it if need be, and mark it completed when it is. If you cannot, tell the team lead why.",
    ].join("\n"),
    "teammates.work-left",
  );
}
