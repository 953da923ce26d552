/**
 * Gives `work` a signal that aborts after `ms`, or with `outer`. Use it in place of `AbortSignal.any` over
 * `AbortSignal.timeout`: Node 20 can collect that timeout before it fires.
 */
export async function withTimeout<T>(
  ms: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const follow = (): void => controller.abort(outer?.reason);
  const timer = setTimeout(() => controller.abort(new Error("no answer in time")), Math.min(ms, 2 ** 31 - 1));
  if (outer?.aborted) follow();
  outer?.addEventListener("abort", follow);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener("abort", follow);
  }
}
