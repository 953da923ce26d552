/** A failure whose message is written for the person: what happened, where, and what to do. */
export class Failure extends Error {}

/** Wrong usage of a command. */
export class UsageError extends Failure {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** For work whose failure changes nothing that matters, such as writing a cache. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
