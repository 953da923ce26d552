import pRetry from "p-retry";

export interface RetryOptions {
  /** Whether another try can succeed after this error. */
  when: (error: unknown) => boolean;
  /** No try starts later than this. */
  forMs: number;
  signal?: AbortSignal;
}

/** Tries again at most a second apart. When the time is up, rejects with the last try's error. */
export const retry = <T>(work: () => Promise<T>, { when, forMs, signal }: RetryOptions): Promise<T> =>
  pRetry(work, {
    retries: Number.POSITIVE_INFINITY,
    minTimeout: 200,
    maxTimeout: 1000,
    randomize: true,
    maxRetryTime: Math.max(0, forMs),
    shouldRetry: ({ error }) => when(error),
    signal,
  });

/** The pause after so many failures in a row, for loops that never give up. Random, so that machines do not return in step. */
export const backoffMs = (failures: number, maxMs: number): number =>
  Math.min(maxMs, 250 * 2 ** failures) * (1 - Math.random() / 2);
