import { resident } from "../lib/resident.ts";
import type { PeriodicTask } from "../sdk/feature.ts";

/** What the daemon is doing, which decides whether it may exit. */
export const activity = resident("daemon.activity", () => ({
  /** Requests that are being answered, or whose watchers still run. */
  inFlight: 0,
  served: 0,
  lastServedAt: performance.now(),
  /** Tasks that are running, or whose last run said "busy". */
  busyTasks: new Set<PeriodicTask>(),
}));
