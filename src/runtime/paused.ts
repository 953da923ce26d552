import { pausedUntil } from "../config/pause.ts";
import { tellUser } from "../contract/answers.ts";
import type { Outcome } from "../contract/outcome.ts";
import type { Incoming } from "../hosts/host.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { formatDuration } from "../lib/text/duration.ts";

/** An unattended run cannot be paused: on resuming, a call that was held and then denied would simply run. */
export const pauseFor = (env: Env): number | undefined => (env.TENTERHOOK_RUN ? undefined : pausedUntil(dirsOf(env)));

/** The features that work from the user's and the project's own files, and so stop in a pause even beneath a managed layer. */
export const personalFeatures = ["notices", "custom", "memory"];

export function pauseNotice({ event }: Incoming, until: number | undefined, managed: boolean): Outcome["answers"] {
  if (!until || event.hook_event_name !== "SessionStart") return [];
  const except = managed ? ", except for this machine's managed policy" : "";
  const text = `Tenterhook is paused for another ${formatDuration(until - Date.now())}${except}. \`tenterhook resume\` ends that.`;
  return [{ ...tellUser(text), hook: "runtime" }];
}
