import type { Channel } from "./channel.ts";

/** The start and end of `22:00-07:00` or `22-7`, in minutes of the day. */
export function parseHours(text: string): [number, number] | undefined {
  const ends = text.split(/-|–|\bto\b/).map((end) => {
    const [, hour, minute = "0"] = end.trim().match(/^([01]?\d|2[0-4])(?::([0-5]\d))?$/) ?? [];
    return (Number(hour) * 60 + Number(minute)) % 1440;
  });
  const [from = Number.NaN, to = Number.NaN] = ends;
  return ends.length === 2 && !Number.isNaN(from + to) && from !== to ? [from, to] : undefined;
}

export function isQuiet({ quiet, timezone }: Pick<Channel, "quiet" | "timezone">, at = Date.now()): boolean {
  const hours = quiet && parseHours(quiet);
  if (!hours) return false;
  const [from, to] = hours;
  const [hour, minute] = new Date(at).toLocaleTimeString("en-GB", { timeZone: timezone, hourCycle: "h23" }).split(":");
  const now = Number(hour) * 60 + Number(minute);
  return from < to ? now >= from && now < to : now >= from || now < to;
}
