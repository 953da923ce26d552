import { Counter, Gauge, Histogram, Registry } from "prom-client";

export interface Metrics {
  registry: Registry;
  requests: Counter<"route" | "status">;
  requestSeconds: Histogram<"route">;
  events: Counter;
  refusedEvents: Counter;
  closedApprovals: Counter<"state">;
  pendingApprovals: Gauge;
  sessions: Gauge<"state">;
  notifierProblems: Gauge;
  memory: Gauge;
}

/** Label values are our own words, never a caller's. */
export function createMetrics(): Metrics {
  const registry = new Registry();
  const metric = <Label extends string>(name: string, help: string, ...labelNames: Label[]) => ({
    name,
    help,
    labelNames,
    registers: [registry],
  });
  return {
    registry,
    requests: new Counter(
      metric("tenterhook_http_requests_total", "Requests answered by this replica", "route", "status"),
    ),
    requestSeconds: new Histogram({
      ...metric("tenterhook_http_request_seconds", "Time to the start of an answer, long polls included", "route"),
      buckets: [0.005, 0.025, 0.1, 0.25, 1, 5],
    }),
    events: new Counter(metric("tenterhook_events_total", "Events that this replica acknowledged")),
    refusedEvents: new Counter(metric("tenterhook_events_refused_total", "Events that this replica could not read")),
    closedApprovals: new Counter(
      metric(
        "tenterhook_approvals_closed_total",
        "Held calls approved, denied or withdrawn through this replica",
        "state",
      ),
    ),
    pendingApprovals: new Gauge(
      metric("tenterhook_approvals_pending", "Calls that wait for an answer, on the whole hub"),
    ),
    sessions: new Gauge(metric("tenterhook_sessions", "Live sessions, on the whole hub", "state")),
    notifierProblems: new Gauge(metric("tenterhook_notifier_problems", "Channels that fail, or whose buttons do")),
    memory: new Gauge(metric("process_resident_memory_bytes", "Resident memory of this replica")),
  };
}
