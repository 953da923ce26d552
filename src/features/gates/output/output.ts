import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { failure, hint, noise, tally } from "./patterns.ts";
import { emptyReport, type Report, readReport } from "./report.ts";

/** A line that matched, with what stood around it. */
export interface Passage {
  before: string[];
  line: string;
  after: string[];
}

/** What is kept of a check's output, however long that was. No colour codes. */
export interface Output {
  /** All of it, or its start and its end with a line between that says how much is missing. */
  text: string;
  failures: Passage[];
  hints: Passage[];
  report: Report;
}

export const maxFailures = 2000;
const maxHints = 20;
const keptAtStart = 4 * 2 ** 20;
const keptAtEnd = 2 ** 20;
/** Small enough for the strings made of it to die young. */
const sliceSize = 2 ** 14;
const linesAfter = 25;

const plain = (text: string): string =>
  (text.includes("\x1b") ? stripVTControlCharacters(text) : text).replace(/\r+\n?/g, "\n");

/** A slice keeps the whole string that it was cut from alive. */
const detached = (line: string): string => Buffer.from(line.slice(0, 1000).trimEnd()).toString();

function passageFinder(): Pick<Output, "failures" | "hints"> & { scan(text: string): void } {
  const failures: Passage[] = [];
  const hints: Passage[] = [];
  let before: string[] = [];
  let open: Passage | undefined;
  const take = (line: string): void => {
    if (!line.trim() || noise.test(line)) return;
    const failed = failure.test(line) && !tally.test(line) && failures.length < maxFailures;
    if (failed || (!open && hints.length < maxHints && hint.test(line))) {
      open = { before: before.map(detached), line: detached(line), after: [] };
      (failed ? failures : hints).push(open);
      before = [];
    } else if (open) {
      // Only the first failures can be shown in detail.
      if (open.after.push(detached(line)) >= (failures.length > 100 ? 1 : linesAfter)) open = undefined;
    } else before = [...before.slice(-1), line];
  };
  const scan = (text: string): void => {
    if (failures.length >= maxFailures) return;
    const worthIt = open || failure.test(text) || (hints.length < maxHints && hint.test(text));
    text
      .split("\n")
      .slice(worthIt ? 0 : -8)
      .forEach(take);
  };
  return { failures, hints, scan };
}

/** Keeps the two ends of a text in one buffer. Strings that live for a while would pile up until a full collection. */
function headAndTailBuffer(): { add(text: string): void; text(): string } {
  const buffer = Buffer.allocUnsafeSlow(keptAtStart + 2 * keptAtEnd);
  let size = 0;
  let dropped = 0;
  return {
    add(text) {
      if (size + 3 * text.length > buffer.length) {
        const extra = size - keptAtEnd - keptAtStart;
        buffer.copyWithin(keptAtStart, keptAtStart + extra, size);
        size -= extra;
        dropped += extra;
      }
      size += buffer.write(text, size);
    },
    text: () =>
      dropped
        ? `${buffer.toString("utf8", 0, keptAtStart)}\n[${dropped} bytes left out]\n${buffer.toString("utf8", keptAtStart, size)}`
        : buffer.toString("utf8", 0, size),
  };
}

/** Reads a check's two streams as they come, in bounded memory. `rename` gives a scratch copy's path, and the worktree's. */
export function outputReader(rename?: [from: string, to: string]): {
  add(chunk: Uint8Array, stream: string): void;
  end(): Output;
} {
  const { failures, hints, scan } = passageFinder();
  const streams = new Map<string, { decoder: StringDecoder; rest: string }>();
  const report = emptyReport();
  const ends = headAndTailBuffer();
  const keep = (lines: string): void => {
    const text = plain(rename ? lines.replaceAll(rename[0], () => rename[1]) : lines);
    readReport(text, report);
    scan(text);
    ends.add(text);
  };
  return {
    add(chunk, name) {
      const stream = streams.get(name) ?? { decoder: new StringDecoder(), rest: "" };
      streams.set(name, stream);
      for (let at = 0; at < chunk.length; at += sliceSize) {
        const text = stream.rest + stream.decoder.write(chunk.subarray(at, at + sliceSize));
        const whole = text.lastIndexOf("\n") + 1 || (text.length > sliceSize ? text.length : 0);
        stream.rest = text.slice(whole);
        if (whole) keep(text.slice(0, whole));
      }
    },
    end() {
      for (const { rest } of streams.values()) if (rest) keep(`${rest}\n`);
      return { text: ends.text(), failures, hints, report };
    },
  };
}

/** A short text that is already whole. */
export function outputOf(text: string): Output {
  const report = emptyReport();
  readReport(text, report);
  return { text, failures: [], hints: [], report };
}
