type Labels = Record<string, string | number>;

const families = {
  tenterhook_http_requests_total: ["counter", "Requests answered by this replica"],
  tenterhook_http_request_seconds: ["histogram", "Time to the start of an answer, long polls included"],
  tenterhook_events_total: ["counter", "Events that this replica acknowledged"],
  tenterhook_events_refused_total: ["counter", "Events that this replica could not read"],
  tenterhook_approvals_closed_total: ["counter", "Held calls approved, denied or withdrawn through this replica"],
  tenterhook_approvals_pending: ["gauge", "Calls that wait for an answer, on the whole hub"],
  tenterhook_sessions: ["gauge", "Live sessions, on the whole hub"],
  process_resident_memory_bytes: ["gauge", "Resident memory of this replica"],
} as const;

type Family = keyof typeof families;

const buckets = [0.005, 0.025, 0.1, 0.25, 1, 5, Number.POSITIVE_INFINITY];

export interface Metrics {
  add(family: Family, labels?: Labels, amount?: number): void;
  set(family: Family, labels: Labels, value: number): void;
  observe(family: Family, labels: Labels, value: number): void;
  /** In Prometheus's text format. */
  text(): string;
}

/** Label values are our own words, never a caller's. */
export function createMetrics(): Metrics {
  const samples = new Map(Object.keys(families).map((family) => [family, new Map<string, number>()]));
  const change = (family: Family, suffix: string, labels: Labels, next: (value: number) => number): void => {
    const pairs = Object.entries(labels).map(([name, value]) => `${name}="${value}"`);
    const key = `${family}${suffix}${pairs.length ? `{${pairs}}` : ""}`;
    const values = samples.get(family);
    values?.set(key, next(values.get(key) ?? 0));
  };
  return {
    add: (family, labels = {}, amount = 1) => change(family, "", labels, (value) => value + amount),
    set: (family, labels, value) => change(family, "", labels, () => value),
    observe(family, labels, value) {
      for (const bound of buckets) {
        const le = Number.isFinite(bound) ? bound : "+Inf";
        change(family, "_bucket", { ...labels, le }, (count) => count + Number(value <= bound));
      }
      change(family, "_sum", labels, (sum) => sum + value);
      change(family, "_count", labels, (count) => count + 1);
    },
    text: () =>
      Object.entries(families)
        .flatMap(([family, [type, help]]) => [
          `# HELP ${family} ${help}\n# TYPE ${family} ${type}\n`,
          ...[...(samples.get(family) ?? [])].map(([key, value]) => `${key} ${value}\n`),
        ])
        .join(""),
  };
}
