import { setTimeout as sleep } from "node:timers/promises";
import { followUserConfig } from "../install/follow.ts";
import type { Dirs } from "../lib/dirs.ts";
import { logFailure } from "../lib/log.ts";
import { type Answered, answer } from "../runtime/answer.ts";
import { deduplicate } from "./dedupe.ts";
import type { Serve } from "./endpoint.ts";
import { reportFiring } from "./machine-reports.ts";
import { quietBatches } from "./transport/relay/quiet.ts";

/** How long a decision waits for its row in the decision log. */
const loggingMs = 200;

async function replyAndWatch({ text, watch, seen }: Answered, reply: (text: string) => void): Promise<void> {
  if (seen?.outcome.verdict) {
    // Decisions are rare, and whoever has been given one expects to find it in the log.
    const watched = watch?.();
    await Promise.race([watched, sleep(loggingMs)]);
    reply(text);
    await watched;
  } else {
    reply(text);
    // Yield, so that the relay reads the reply before the watchers run.
    await sleep(1);
    await watch?.();
  }
}

/** Answers events and queries, whichever transport brought them. `folder` is this daemon's own. */
export function eventServer(dirs: Dirs, folder: string): Serve {
  const markBatches = quietBatches(folder);
  return async (request, signal, reply) => {
    const answered = await deduplicate(request, () => answer(request, { resident: true, signal }));
    if (answered.seen) markBatches(answered.seen);
    await replyAndWatch(answered, reply);
    if (answered.seen) reportFiring(dirs, request.env, answered.seen.incoming.session.host);
    const name = answered.seen?.incoming.event.hook_event_name;
    if (name === "SessionStart" || name === "UserPromptSubmit")
      await followUserConfig(request.env).catch(logFailure(dirs, "registration"));
  };
}
