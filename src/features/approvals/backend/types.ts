import type { Config } from "../../../config/types.ts";
import { type Dirs, dirsOf, type Env } from "../../../lib/dirs.ts";
import type { HeldCall, HeldFilter, NewHeldCall } from "../table.ts";
import type { Ruling } from "../transitions.ts";

/** The part of a workspace that decides where calls are held, and who hears of them. */
export interface BackendOptions {
  dirs: Dirs;
  env: Env;
  config: Config;
}

/** Listing and answering notify nobody, so they need no config read. */
export const optionsForPerson = (env: Env): BackendOptions => ({ dirs: dirsOf(env), env, config: {} });

/** Where held calls are kept and decided: this machine's database, or a hub. */
export interface ApprovalBackend {
  /** Holds the call and tells the approvers, or finds it again. */
  hold(call: NewHeldCall): Promise<HeldCall>;
  /** Resolves once the call is no longer pending, at its expiry at the latest. On an abort, to the call as it was. */
  wait(held: HeldCall, signal: AbortSignal): Promise<HeldCall>;
  /** Takes the answer. True only for the one caller who may now run the call. */
  consume(id: string, signal: AbortSignal): Promise<boolean>;
  withdraw(id: string): Promise<void>;
  list(filter: HeldFilter): Promise<HeldCall[]>;
  /** Undefined if there is no such call. */
  decide(id: string, ruling: Ruling): Promise<{ held: HeldCall; won: boolean } | undefined>;
}
