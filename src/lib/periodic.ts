import { setTimeout as sleep } from "node:timers/promises";

export interface RepeatOptions {
  /** From the end of one run to the start of the next. */
  everyMs: number;
  /** Ends the loop once the current run is over. */
  signal?: AbortSignal;
  onError(error: unknown): void;
}

/** Runs `work` now and then at intervals, never twice at once. A run that fails is reported, and the next one goes ahead. */
export async function repeat(work: () => unknown, { everyMs, signal, onError }: RepeatOptions): Promise<void> {
  while (!signal?.aborted) {
    try {
      await work();
    } catch (error) {
      onError(error);
    }
    await sleep(everyMs, undefined, { signal }).catch(() => {});
  }
}
