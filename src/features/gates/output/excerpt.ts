import { sha256 } from "../../../lib/hash.ts";
import { maskSecrets } from "../../../lib/secrets/mask.ts";
import { redact } from "../../../lib/secrets/redact.ts";
import { clip, oneLine, visible } from "../../../lib/text/text.ts";
import { maxFailures, type Output, outputReader, type Passage } from "./output.ts";
import { noise, normalised } from "./patterns.ts";

const maxLine = 300;

/** The same line twice is two failures. */
function hashesOf(lines: string[]): string[] {
  const times = new Map<string, number>();
  return lines.map(normalised).map((line) => {
    times.set(line, (times.get(line) ?? 0) + 1);
    return sha256(`${times.get(line)} ${line}`).slice(0, 10);
  });
}

const linesOf = (text: string): string[] => text.split("\n").filter((line) => line.trim());

/** One hash for each thing that failed. Where the output names none, or too many, each of its last lines is one. */
export function fingerprintsOf({ text, failures }: Output): string[] {
  const named = hashesOf(failures.map(({ line }) => line));
  if (named.length && named.length < maxFailures) return named;
  const last = linesOf(text.slice(-50_000)).filter((line) => !noise.test(line));
  return [...named, ...hashesOf(last.slice(-200).map((line) => line.slice(0, 1000)))];
}

/** A line that a loop prints again and again says no more than it does once. */
const withoutRepeats = <T>(items: T[], lineOf: (item: T) => string): T[] =>
  items.filter((item, index) => index < 2 || items.slice(index - 2, index).some((one) => lineOf(one) !== lineOf(item)));

const sizeOf = (lines: string[]): number => lines.reduce((sum, line) => sum + Math.min(line.length, maxLine) + 1, 0);

function fitting(lines: string[], room: number): string[] {
  let used = 0;
  const over = lines.findIndex((line) => {
    used += sizeOf([line]);
    return used > room;
  });
  return over < 0 ? lines : lines.slice(0, over);
}

/** As many failures by name as fit half of the room, and the details of the first ones in the rest. */
function passageLines(all: Passage[], room: number): string[] {
  const passages = withoutRepeats(all, ({ line }) => line);
  const named = fitting(
    passages.map(({ line }) => line),
    room / 2,
  );
  let left = room - sizeOf(named);
  const lines = passages.slice(0, named.length).flatMap(({ before, line, after }) => {
    const below = fitting(after, left);
    const above = fitting(before, left - sizeOf(below));
    left -= sizeOf([...above, ...below]);
    return [...above, line, ...below];
  });
  const more = passages.length - named.length;
  return more ? [...lines, `… and ${more} more lines like these`] : lines;
}

function chosenLines({ text, failures, hints }: Output, room: number): string[] {
  if (text.length <= room) return [withoutRepeats(text.trim().split("\n"), String).join("\n")];
  const tail = (size: number): string[] => fitting(linesOf(text.slice(-50_000)).reverse(), size).reverse();
  const start = failures.length
    ? passageLines(failures, room * 0.85)
    : [...fitting(linesOf(text.slice(0, 50_000)), room * 0.2), "…", ...passageLines(hints, room * 0.35)];
  const shown = new Set(start);
  const end = tail(failures.length ? room * 0.15 : room - sizeOf(start));
  return [
    ...start,
    ...(start.at(-1) === "…" ? [] : ["…"]),
    ...end.filter((line) => !shown.has(line) && !noise.test(line)),
  ];
}

/** The part of the output that explains the failure, within `room` characters, leaving out the failures in `known`. */
export async function excerptOf(output: Output, room: number, known: ReadonlySet<string> = new Set()): Promise<string> {
  const hashes = hashesOf(output.failures.map(({ line }) => line));
  const fresh = output.failures.filter((_, index) => !known.has(hashes[index] ?? ""));
  const someOld = fresh.length > 0 && fresh.length < hashes.length;
  const text = await maskSecrets((someOld ? passageLines(fresh, room) : chosenLines(output, room)).join("\n"));
  return clip(
    visible(
      text.length <= room
        ? text
        : text
            .split("\n")
            .map((line) => clip(line, maxLine))
            .join("\n"),
    ),
    room,
  );
}

/** An excerpt for less room. It is chosen anew, because a cut would keep the passing tests that come before the failure. */
export function shortened(excerpt: string, room: number): Promise<string> {
  const reader = outputReader();
  reader.add(Buffer.from(excerpt), "stdout");
  return excerptOf(reader.end(), room);
}

/** One line on why it failed. */
export async function summaryOf({ text, failures, hints }: Output): Promise<string> {
  const line = (failures[0] ?? hints[0])?.line ?? linesOf(text.slice(-2000)).at(-1) ?? "";
  return redact(line, 160, (text) => visible(oneLine(text)));
}
