const unitMs = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
const part = /(\d+(?:\.\d+)?)\s*(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)\s*/gi;

/** Milliseconds in `90s`, `8h` or `1h 30m`. Undefined for anything else, a bare number included. */
export function parseDuration(text: string): number | undefined {
  let total = 0;
  const rest = text.trim().replace(part, (_, count: string, name: string) => {
    const unit = name.toLowerCase();
    total += Number(count) * unitMs[(unit === "ms" ? unit : unit[0]) as keyof typeof unitMs];
    return "";
  });
  return rest === "" && text.trim() !== "" ? total : undefined;
}

/** The two largest units, such as `2h 5m`. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  const units = ["d", "h", "m", "s"] as const;
  const first = units.findIndex((unit) => ms >= unitMs[unit]);
  let rest = ms;
  return units
    .slice(first, first + 2)
    .flatMap((unit) => {
      const count = Math.floor(rest / unitMs[unit]);
      rest -= count * unitMs[unit];
      return count ? `${count}${unit}` : [];
    })
    .join(" ");
}
