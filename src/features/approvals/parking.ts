import { join } from "node:path";
import * as v from "valibot";
import type { Dirs, Env } from "../../lib/dirs.ts";
import { statOf, writeAtomic } from "../../lib/fs/files.ts";
import { readStored, type Stored, word } from "../../store/json.ts";
import type { HeldCall } from "./table.ts";

/**
 * What a run and its hooks tell each other. A hook cannot see whether its call is alone, so it waits, and defers only
 * once the run, which reads the host's output, has named that call as safe to park on.
 */

export const runsDir = (dirs: Dirs): string => join(dirs.state, "runs");

export const runFile = (dirs: Dirs, run: string, name: string): string => join(runsDir(dirs), run, name);

/** The run that this environment belongs to. Sessions that its agent starts inherit it. */
export const runOf = (env: Env): string | undefined => env.TENTERHOOK_RUN?.match(/^\w+$/)?.[0];

export const runIdFor = (session: string): string => session.replaceAll("-", "").slice(0, 12);

export const isRunsSession = (env: Env, session: string): boolean =>
  env.TENTERHOOK_RUN !== undefined && env.TENTERHOOK_RUN === runIdFor(session);

/** A run brings its own entries. The same event through any other registration is a second copy. */
export const isDuplicateInRun = (env: Env, session: string): boolean =>
  isRunsSession(env, session) && !env.TENTERHOOK_RUN_ENTRY;

export interface Parkable {
  call: string;
  /** Where the host will be when it is resumed. */
  cwd: string;
}

const storedParkable: Stored<Parkable> = v.object({ call: v.string(), cwd: v.string() });

const storedHeld: Stored<Omit<HeldCall, "via" | "ran" | "facts">> = v.object({
  id: v.string(),
  machine: v.string(),
  host: v.string(),
  session: v.string(),
  run: v.string(),
  project: v.string(),
  cwd: v.string(),
  call: v.string(),
  fingerprint: v.string(),
  summary: v.string(),
  reason: v.string(),
  decidedBy: v.string(),
  note: v.string(),
  usedBy: v.string(),
  at: v.number(),
  pid: v.number(),
  expiresAt: v.number(),
  decidedAt: v.nullable(v.number()),
  usedAt: v.nullable(v.number()),
  state: word<HeldCall["state"]>(),
});

export const parkable = (dirs: Dirs, run: string): Parkable | undefined =>
  readStored(storedParkable, runFile(dirs, run, "parkable.json"));

export const markParkable = (dirs: Dirs, run: string, mark: Parkable): void =>
  writeAtomic(runFile(dirs, run, "parkable.json"), JSON.stringify(mark));

/** The call that was held last. While the run is parked, it is the one that it parked on. */
export function lastHeld(dirs: Dirs, run: string): HeldCall | undefined {
  const file = runFile(dirs, run, "held.json");
  const held = statOf(file) && readStored(storedHeld, file);
  return held && { via: "", ran: null, facts: {}, ...held };
}

export const markHeld = (dirs: Dirs, held: HeldCall): void =>
  writeAtomic(runFile(dirs, held.run, "held.json"), JSON.stringify({ ...held, facts: { cause: held.facts.cause } }), {
    durable: true,
  });
