import type { Readable } from "node:stream";
import { attempt } from "../lib/errors.ts";
import { maxEventSize } from "../runtime/request.ts";

/** How long an unfinished event may stall. */
const stallMs = 2000;

export const isComplete = (text: string): boolean =>
  text.trimEnd().endsWith("}") && attempt(() => JSON.parse(text.trimStart())) !== undefined;

/**
 * Reads one event, after the `start` that a relay has already taken from the stream. It stops at a complete JSON
 * value, since some hosts never close the stream, and gives what it has when the stream stalls or passes the limit.
 */
export async function readEvent(open: () => Readable, start: Buffer = Buffer.alloc(0)): Promise<string> {
  if (isComplete(start.toString())) return start.toString();
  const stream = open();
  const chunks = [start];
  let size = start.length;
  const text = (): string => Buffer.concat(chunks).toString();
  await new Promise<void>((done) => {
    const stall = setTimeout(done, stallMs);
    const finish = (): void => {
      clearTimeout(stall);
      done();
    };
    stream.on("end", finish).on("error", finish);
    stream.on("data", (chunk: Buffer) => {
      stall.refresh();
      chunks.push(chunk);
      size += chunk.length;
      if (size > 4 * maxEventSize || (/\}\s*$/.test(chunk.subarray(-64).toString()) && isComplete(text()))) finish();
    });
  });
  stream.destroy();
  return text();
}
