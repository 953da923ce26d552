import type { HeldCall, HeldFilter, NewHeldCall, Ruling } from "../store/approvals.ts";

/** Where held calls are kept and decided: this machine's database, or a hub. */
export interface Desk {
  /** Holds the call and tells the approvers, or finds it again. */
  hold(call: NewHeldCall): Promise<HeldCall>;
  /** Resolves once the call is no longer pending, at its expiry at the latest. On an abort, to the call as it was. */
  wait(held: HeldCall, signal: AbortSignal): Promise<HeldCall>;
  /** Takes the answer. True only for the one caller who may now run the call. */
  use(id: string): Promise<boolean>;
  withdraw(id: string): Promise<void>;
  list(filter: HeldFilter): Promise<HeldCall[]>;
  /** Undefined if there is no such call. */
  decide(id: string, ruling: Ruling): Promise<{ held: HeldCall; won: boolean } | undefined>;
}
