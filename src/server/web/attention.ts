import { whyUnconfirmed } from "../../features/approvals/state.ts";
import type { HeldCall } from "../../features/approvals/table.ts";
import { attentionFor } from "../../features/status/attention.ts";
import type { SessionRow } from "../../features/status/table.ts";
import { attempt } from "../../lib/errors.ts";
import type { InboxItem } from "../../runs/table.ts";
import type { Me } from "../routes/operations.ts";
import type { RunView } from "../routes/runs.ts";
import { news, now } from "./api.ts";
import { type Loaded, useData, useWatched } from "./data.ts";

/** All that needs the person, and the lists that it was picked from. */
export interface Attention {
  held: Loaded<HeldCall[]>;
  /** Answered a while ago, and not taken by a run that may be gone or a machine that may be out of reach. */
  untaken: HeldCall[];
  sessions: SessionRow[];
  abandoned: RunView[];
  results: InboxItem[];
  problems: string[];
  count: number;
  /** Every list has been read, so that a count of 0 is true. */
  known: boolean;
  allSessions: Loaded<SessionRow[]>;
  allResults: Loaded<InboxItem[]>;
  runs: RunView[];
}

const readKey = "tenterhook-read";
const resultsMatterMs = 7 * 86_400_000;
const takenWithinMs = 15_000;

type Readable = { id: string; at?: number };

const keyOf = ({ id, at }: Readable): string => `${id}@${at}`;
let read = attempt(() => localStorage.getItem(readKey)) ?? "";

/** In this browser alone: each approver has their own. */
export function markRead(item: Readable): void {
  read = [keyOf(item), ...read.split(" ").slice(0, 500)].join(" ");
  attempt(() => localStorage.setItem(readKey, read));
  news.dispatchEvent(new Event("read"));
}

export const needsReading = (item: InboxItem): boolean =>
  (item.question !== "" || !["verified", "unchecked", "stopped"].includes(item.status)) &&
  now() - item.at < resultsMatterMs &&
  !read.includes(keyOf(item));

export function useAttention(me: Me | undefined): Attention {
  const open = useData<HeldCall[]>("approvals?untaken=true", "held", true);
  const allSessions = useData<SessionRow[]>("sessions", "events", true);
  const allResults = useData<InboxItem[]>("inbox?limit=30", "events", true);
  const runs = useData<RunView[]>("runs", "events", true).data;
  useWatched(news, "read", () => read);

  const pending = open.data?.filter(({ state }) => state === "pending");
  const abandoned = runs?.filter((run) => run.phase === "abandoned" && !read.includes(keyOf(run))) ?? [];
  const isLive = (id: string): boolean => Boolean(runs?.some((run) => run.id === id && run.phase !== "ended"));
  const lists = {
    abandoned,
    untaken: (open.data ?? []).filter(
      (call) =>
        call.decidedAt &&
        now() - call.decidedAt > takenWithinMs &&
        (call.run ? !isLive(call.run) : whyUnconfirmed(call)),
    ),
    // A session that waits for a held call is shown by that call.
    sessions: (allSessions.data ?? []).filter(
      (row) => attentionFor(row) && !pending?.some(({ session }) => session === row.session),
    ),
    results: (allResults.data ?? []).filter(
      (item) =>
        needsReading(item) &&
        !isLive(item.id) &&
        !allSessions.data?.some(({ run, since }) => run === item.id && since > item.at),
    ),
    problems: me?.problems ?? [],
  };
  return {
    ...{ ...lists, allSessions, allResults, runs: runs ?? [] },
    held: { data: pending, error: open.error },
    count: (pending?.length ?? 0) + Object.values(lists).flat().length,
    known: Boolean(pending && allSessions.data && allResults.data && runs),
  };
}
