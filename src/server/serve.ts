import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { describeProblem } from "../config/types.ts";
import { deadButtonsNotice } from "../features/approvals/notices.ts";
import { checkButtons, followReplies, RepliesLocked } from "../features/approvals/replies.ts";
import { listHeld } from "../features/approvals/table.ts";
import { hubOf } from "../features/hub/connection.ts";
import { destinationsOf } from "../features/notify/channel.ts";
import { deliver, enqueue } from "../features/notify/deliver.ts";
import { sweepOutbox } from "../features/notify/table.ts";
import { endSilentSessions } from "../features/status/table.ts";
import type { Env } from "../lib/dirs.ts";
import { repeat } from "../lib/periodic.ts";
import { startSchedules } from "../runs/schedules.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import { forgetReported } from "./db/audit.ts";
import { forgetSilentListeners } from "./db/listeners.ts";
import { newToken } from "./db/tokens.ts";
import type { Hub } from "./hub.ts";
import { notifierProblems, replaceVoidLinks } from "./notices.ts";
import { announceRuling } from "./routes/approvals.ts";
import { type Server, type ServerOptions, startServer } from "./start.ts";

export interface HubOptions extends ServerOptions {
  /** In milliseconds. */
  retain?: number;
  schedules: boolean;
}

const minute = 60_000;

/** With no public address, ntfy's buttons post to a topic. It is read while calls wait, and anew for a changed config. */
async function readTaps(hub: Hub): Promise<void> {
  const anyHeld = async (): Promise<boolean> => (await listHeld(hub.db, { limit: 1 })).length > 0;
  const destinations = await hub.destinations();
  if (!destinations.some(({ channel }) => "ntfy" in channel) || !(await anyHeld())) return;
  const done = new AbortController();
  const following = followReplies(hub.db, destinations, done.signal, {
    onRuling: (held) => announceRuling(hub, held),
    async onError(error, destination) {
      hub.complain("Buttons", error);
      if (!(error instanceof RepliesLocked)) return;
      const warn = async (): Promise<void> => {
        for (const held of await listHeld(hub.db))
          await enqueue(hub.db, [destination], deadButtonsNotice(held, "locked", `${error.message}.`), held.machine);
      };
      await warn().catch((failure: unknown) => hub.complain("Buttons", failure));
    },
  });
  try {
    do await sleep(2000, undefined, { signal: hub.closing }).catch(() => {});
    while (!hub.closing.aborted && isDeepStrictEqual(destinations, await hub.destinations()) && (await anyHeld()));
  } finally {
    done.abort();
    await following;
  }
}

async function checkReplyTopics(hub: Hub): Promise<void> {
  const failed = (await checkButtons(await hub.destinations())).filter(({ status }) => status !== "ok");
  hub.channelProblems.set(
    "buttons",
    failed.map(({ message, fix }) => `${message} ${fix}`),
  );
}

async function tidy({ db, closing }: Hub, retainMs: number): Promise<void> {
  // A machine reports each live session at least every five minutes.
  await endSilentSessions(db, Date.now() - 15 * minute);
  await sweepOutbox(db);
  await forgetSilentListeners(db);
  await forgetReported(db, Date.now() - retainMs, closing);
}

/** A scheduled agent must not get the hub's database, where it could approve its own calls. It reports as a machine. */
function envForRuns({ env, dirs, local }: Hub, url: string, token: string): Env {
  if (local) return env;
  const kept = Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^(TENTERHOOK_DATABASE|PG[A-Z]+)$/.test(name)),
  );
  return hubOf(dirs, env) ? kept : { ...kept, TENTERHOOK_HUB_URL: url, TENTERHOOK_HUB_TOKEN: token };
}

/** The server, and what a hub does beside it: notifications, retention and schedules. */
export async function startHub(options: HubOptions): Promise<Pick<Server, "address"> & { close(): Promise<void> }> {
  const { env, retain = 90 * 24 * 60 * minute } = options;
  // At the root there is no project, so only the user's own config counts.
  const userPolicy = async () => (await openWorkspace("/", env)).policy;
  const channels = async () => destinationsOf((await userPolicy()).config.notify, env);
  const { config, problems } = await userPolicy();
  for (const problem of problems) options.log(describeProblem(problem));

  const token = newToken();
  const own = { name: `hub:${hostname()}`, role: "machine", token: () => token } as const;
  const { hub, address, close } = await startServer({
    ...options,
    url: options.url ?? config.approvals?.url,
    own,
    destinations: async () => (await channels()).destinations,
  });
  // Every replica does this work. The store sees to it that doing it twice at once does no harm.
  const every = (everyMs: number, what: string, work: () => unknown): Promise<void> =>
    repeat(work, { everyMs, signal: hub.closing, onError: (error) => hub.complain(what, error) });
  let voidedAt = 0;
  let logged: string[] = [];
  const watchChannels = async (): Promise<void> => {
    voidedAt = await replaceVoidLinks(hub, voidedAt);
    hub.channelProblems.set("config", (await channels()).problems);
    const current = await notifierProblems(hub);
    for (const problem of current) if (!logged.includes(problem)) options.log(problem);
    logged = current;
  };
  const background = Promise.all([
    every(1000, "Notifications", watchChannels),
    every(5 * minute, "Buttons", async () => hub.url || checkReplyTopics(hub)),
    every(250, "Notifications", async () => deliver(hub.db, await hub.destinations())),
    every(500, "Buttons", async () => hub.url || readTaps(hub)),
    every(minute, "Retention", () => tidy(hub, retain)),
  ]);
  const stopRuns = new AbortController();
  const runs =
    options.schedules &&
    startSchedules({
      env: envForRuns(hub, address, token),
      dirs: hub.dirs,
      signal: stopRuns.signal,
      say: options.log,
    });
  return {
    address,
    async close() {
      // A run that is stopped still delivers its result here.
      stopRuns.abort();
      await runs;
      await close(background);
    },
  };
}
