import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync, readSync, rmSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { attempt, codeOf } from "../../../lib/errors.ts";
import { statOf } from "../../../lib/fs/files.ts";
import { heartbeatMs, type Serve } from "../../endpoint.ts";
import { isComplete } from "../../stdin.ts";
import { parseExported } from "./exported.ts";

/** `relay.sh` tries the same number of slots. */
const slotCount = 24;
const { O_RDONLY, O_WRONLY, O_RDWR, O_NONBLOCK } = constants;

/** One pair of FIFOs, which a relay holds from creating the lock until it closes them. */
interface Slot {
  path: string;
  /** Held open all along, so that a relay reads end-of-file only when the daemon is gone. */
  out: number;
  in: number;
  input: Socket;
  received: Buffer[];
  separators: number;
  unsent: Buffer;
  working?: AbortController;
  /** The slot was locked, with no relay on it, at the last check. */
  abandoned?: boolean;
}

const empty = Buffer.alloc(0);

function hasRelay({ path }: Slot): boolean {
  try {
    closeSync(openSync(`${path}.out`, O_WRONLY | O_NONBLOCK));
    return true;
  } catch {
    return false;
  }
}

function flush(slot: Slot): void {
  try {
    while (slot.unsent.length) slot.unsent = slot.unsent.subarray(writeSync(slot.out, slot.unsent));
  } catch (error) {
    if (codeOf(error) === "EAGAIN") setTimeout(flush, 2, slot);
    else slot.unsent = empty;
  }
}

function sendLine(slot: Slot, line: string): void {
  const waiting = slot.unsent.length > 0;
  slot.unsent = Buffer.concat([slot.unsent, Buffer.from(`${line}\n`)]);
  if (!waiting) flush(slot);
}

const discarded = Buffer.alloc(2 ** 16);

/** Empties a slot whose relay has gone, and frees it for the next. */
function release(slot: Slot): void {
  slot.working?.abort();
  Object.assign(slot, { working: undefined, received: [], separators: 0, unsent: empty, abandoned: false });
  attempt(() => {
    const fd = openSync(`${slot.path}.out`, O_RDONLY | O_NONBLOCK);
    attempt(() => readSync(fd, discarded));
    closeSync(fd);
    rmSync(`${slot.path}.lock`, { force: true });
  });
}

function openSlot(path: string): Slot {
  const reader = openSync(`${path}.out`, O_RDONLY | O_NONBLOCK);
  const out = openSync(`${path}.out`, O_WRONLY | O_NONBLOCK);
  closeSync(reader);
  const fd = openSync(`${path}.in`, O_RDWR | O_NONBLOCK);
  return { path, out, in: fd, input: new Socket({ fd, writable: false }), received: [], separators: 0, unsent: empty };
}

/**
 * The daemon's side of the relay. A request is the output of `export -p`, then `<pid> <route> <name>`, then the event,
 * each ended by a NUL. Lines go back: empty ones as a heartbeat, then `<pid> answer <text>` or `<pid> retry`.
 */
export function listenOnFifos(folder: string, serve: Serve): void {
  const paths = Array.from({ length: slotCount }, (_, index) => join(folder, String(index)));
  const fifos = paths.flatMap((path) => [`${path}.in`, `${path}.out`]);
  execFileSync("mkfifo", ["-m", "600", ...fifos], {
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    stdio: "ignore",
  });
  const slots = paths.map(openSlot);
  const used = new Set<Slot>();

  const sweep = (): void => {
    for (const slot of used) {
      if (hasRelay(slot)) continue;
      used.delete(slot);
      release(slot);
    }
  };

  const respond = async (slot: Slot): Promise<void> => {
    const [exported = "", header = "", body = "", rest] = Buffer.concat(slot.received).toString().split("\0");
    const [pid, route = "", name] = header.split(" ");
    const working = new AbortController();
    Object.assign(slot, { working, received: [] });
    const finish = (line: string): void => {
      if (slot.working !== working) return;
      slot.working = undefined;
      sendLine(slot, `${pid} ${line}`);
    };
    try {
      // The relay reads once. The rest of a large event is for Node to fetch.
      if (rest !== "" || !isComplete(body)) return finish("retry");
      const reply = (text: string): void =>
        finish(`answer ${text && `${text}\n`.replaceAll("\\", "\\\\").replaceAll("\n", "\\n")}`);
      await serve({ route, name, body, env: parseExported(exported) }, working.signal, reply);
    } catch {
      finish("retry");
    }
    sweep();
  };

  const receive = (slot: Slot, chunk: Buffer): void => {
    used.add(slot);
    if (!slot.received.length && chunk.length < 20 && /^\d+ ping\n$/.test(chunk.toString())) {
      sendLine(slot, "");
      if (process.platform === "darwin") setTimeout(poll, 1, slot);
      return;
    }
    slot.received.push(chunk);
    for (let at = chunk.indexOf(0); at >= 0; at = chunk.indexOf(0, at + 1)) slot.separators++;
    if (slot.separators >= 3) void respond(slot);
  };

  // macOS tells of a write to a FIFO only once it has ended, and one of over 8,192 bytes ends only once it is read.
  const poll = (slot: Slot): void => {
    if (!used.has(slot) || slot.separators >= 3) return;
    const chunk = Buffer.allocUnsafe(2 ** 14);
    const size = attempt(() => readSync(slot.in, chunk));
    if (size) receive(slot, chunk.subarray(0, size));
    setTimeout(poll, 1, slot);
  };

  for (const slot of slots) slot.input.on("data", (chunk: Buffer) => receive(slot, chunk));

  setInterval(() => {
    sweep();
    for (const slot of used) if (slot.working) sendLine(slot, "");
  }, heartbeatMs);

  // A relay that was killed between claiming a slot and writing to it leaves only its lock.
  setInterval(() => {
    for (const slot of slots) {
      const abandoned = !used.has(slot) && statOf(`${slot.path}.lock`) !== undefined && !hasRelay(slot);
      if (abandoned && slot.abandoned) release(slot);
      else slot.abandoned = abandoned;
    }
  }, 10_000);
}
