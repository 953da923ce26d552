import type { BackgroundTask } from "../../../contract/events.ts";
import { type Actor, stateFor } from "../gates.ts";
import { isCall, type Note } from "./journal.ts";

const isRunning = ({ status }: BackgroundTask): boolean =>
  !/^(completed|failed|killed|stopped|cancell?ed)$/.test(status);

/** The host lists an idle teammate as running, and under an id that its own events never give. So they are counted. */
function teammatesRest(listed: number, notes: Note[]): boolean {
  const resting = new Map<string, boolean>();
  for (const note of notes) {
    if (note.kind === "idle" || (isCall(note) && resting.has(note.agent)))
      resting.set(note.agent, note.kind === "idle");
  }
  return resting.size >= listed && [...resting.values()].every(Boolean);
}

/** The session's background tasks that may still change files. */
export function runningWork(tasks: BackgroundTask[] | undefined, notes: Note[]): BackgroundTask[] {
  const running = (Array.isArray(tasks) ? tasks : []).filter(isRunning);
  const others = running.filter(({ type }) => type !== "teammate");
  return teammatesRest(running.length - others.length, notes) ? others : running;
}

/**
 * Those that the gates wait for. A command that has outlived the prompt it was started for, while the agent changes
 * files for the next, is a server or a watcher: waiting for it would switch the gates off for good.
 */
export async function awaitedWork(
  actor: Actor,
  running: BackgroundTask[],
  prompt: string,
  changing: boolean,
): Promise<BackgroundTask[]> {
  if (!running.length) return [];
  const state = stateFor(actor);
  const earlier = new Map(await state.get<[id: string, prompt: string][]>("background"));
  const since = new Map(running.map(({ id }) => [id, earlier.get(id) ?? prompt]));
  await state.set("background", [...since]);
  return running.filter(({ id, type }) => type === "subagent" || !changing || since.get(id) === prompt);
}
