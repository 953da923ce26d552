import type * as Queue from "./queue.ts";

export { type Channel, type Destination, definitionOf, destinationsOf } from "./channel.ts";
export { retryForbidden } from "./channels/ntfy.ts";
export type { Notice } from "./notice.ts";

export const notify: typeof Queue.notify = async (...args) => (await import("./queue.ts")).notify(...args);
export const flush: typeof Queue.flush = async (...args) => (await import("./queue.ts")).flush(...args);
