import type { Readable } from "node:stream";

/** Calls `onLine` for each line, and drops the connection when one grows past `limit()` characters. */
export function readLines(socket: Readable, limit: () => number, onLine: (line: string) => void): void {
  let pending = "";
  socket.setEncoding("utf8").on("data", (text: string) => {
    const [first = "", ...rest] = text.split("\n");
    pending += first;
    for (const next of rest) {
      if (!socket.destroyed) onLine(pending);
      pending = next;
    }
    if (pending.length > limit()) socket.destroy();
  });
}
