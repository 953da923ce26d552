import { formatDuration } from "../../lib/text/duration.ts";
import { plural } from "../../lib/text/text.ts";
import type { Shape } from "./shape.ts";
import { afterRest } from "./table.ts";

const minute = 60_000;
/** Friction is counted over this much of one session. */
export const frictionMs = 30 * minute;
/** Dose is counted over this much of all sessions. */
export const doseMs = 12 * 60 * minute;
/** A longer gap between two prompts is rest. */
const pauseMs = 10 * minute;

interface Scale {
  kind: "friction" | "dose";
  /** Up to this value it earns nothing. */
  free: number;
  /** From this value on it earns all its points. */
  full: number;
  most: number;
  say(value: number): string;
}

const scales = {
  failures: { kind: "friction", free: 1, full: 5, most: 35, say: (n) => `${plural(n, "failure")} in a row` },
  rework: { kind: "friction", free: 3, full: 10, most: 20, say: (n) => `one file edited ${plural(n, "time")}` },
  refusals: { kind: "friction", free: 0, full: 5, most: 20, say: (n) => plural(n, "refusal") },
  interrupts: { kind: "friction", free: 0, full: 4, most: 20, say: (n) => plural(n, "interrupt") },
  corrections: { kind: "friction", free: 1, full: 5, most: 20, say: (n) => plural(n, "quick, short correction") },
  minutes: {
    kind: "dose",
    free: 45,
    full: 180,
    most: 35,
    say: (n) => `${n ? formatDuration(n * minute) : "0m"} without a break`,
  },
  turns: { kind: "dose", free: 10, full: 60, most: 15, say: (n) => plural(n, "turn") },
  parallel: { kind: "dose", free: 1, full: 5, most: 15, say: (n) => `${plural(n, "session")} at once` },
} satisfies Record<string, Scale>;

export type Values = Record<keyof typeof scales, number>;

export interface LoadSignal {
  name: keyof Values;
  kind: Scale["kind"];
  value: number;
  points: number;
  most: number;
  text: string;
}

export function signalsOf(values: Partial<Values>): LoadSignal[] {
  return (Object.entries(scales) as [keyof Values, Scale][]).map(([name, { kind, free, full, most, say }]) => {
    const value = values[name] ?? 0;
    const share = Math.min(1, Math.max(0, (value - free) / (full - free)));
    return { name, kind, value, points: Math.round(most * share), most, text: say(value) };
  });
}

export function indexOf(values: Values): number {
  const points = signalsOf(values).reduce((sum, signal) => sum + signal.points, 0);
  return Math.min(100, points);
}

/** How often the most frequent hash stands among shapes of this kind. */
function mostRepeated(shapes: Shape[], wanted: Shape["kind"]): number {
  const counts = new Map<string, number>();
  for (const { kind, hash } of shapes) if (kind === wanted && hash) counts.set(hash, (counts.get(hash) ?? 0) + 1);
  return [...counts.values()].reduce((most, count) => Math.max(most, count), 0);
}

/** A command that works mostly sends no second event, so it shows as one more command than there are failures. */
function longestRun(shapes: Shape[]): number {
  let [longest, run, commands] = [0, 0, 0];
  for (const { kind } of shapes) {
    if (kind === "command") commands++;
    if (kind === "ran") run = 0;
    if (kind !== "failure") continue;
    run = commands > 1 ? 1 : run + 1;
    commands = 0;
    longest = Math.max(longest, run);
  }
  return longest;
}

/** Short prompts that follow the one before within 90 seconds, or an interrupt within 30. */
function corrections(shapes: Shape[]): number {
  let soonUntil = 0;
  let count = 0;
  for (const { kind, at, size } of shapes) {
    if (kind === "prompt" && size <= 60 && at <= soonUntil) count++;
    if (kind === "prompt") soonUntil = at + 90_000;
    if (kind === "interrupt") soonUntil = Math.max(soonUntil, at + 30_000);
  }
  return count;
}

export type Turn = Pick<Shape, "at" | "session">;

function doseOf(prompts: Turn[], now: number): Pick<Values, "minutes" | "turns" | "parallel"> {
  let [ms, turns] = [0, 0];
  prompts.forEach(({ at }, index) => {
    const gap = (prompts[index + 1]?.at ?? now) - at;
    const left = gap > pauseMs ? afterRest(gap) : 1;
    ms = gap > pauseMs ? ms * left : ms + gap;
    turns = (turns + 1) * left;
  });
  const recent = prompts.filter(({ at }) => now - at <= pauseMs);
  return {
    minutes: Math.round(ms / minute),
    turns: Math.round(turns),
    parallel: new Set(recent.map(({ session }) => session)).size,
  };
}

/** `shapes` are one session's and `prompts` the person's in all sessions, both oldest first. */
export function valuesOf(shapes: Shape[], prompts: Turn[], now: number): Values {
  const count = (wanted: Shape["kind"]): number => shapes.filter(({ kind }) => kind === wanted).length;
  return {
    failures: Math.max(longestRun(shapes), mostRepeated(shapes, "failure")),
    rework: Math.max(mostRepeated(shapes, "edit"), mostRepeated(shapes, "edited")),
    refusals: count("refusal"),
    interrupts: count("interrupt"),
    corrections: corrections(shapes),
    ...doseOf(prompts, now),
  };
}
