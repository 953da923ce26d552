import type { Engine, Piece } from "./api.ts";
import { bridgeHeartbeatMs, commandEvent } from "./protocol.ts";

/** A bridge that says nothing for this long is frozen. A loaded machine can take seconds to start Node. */
const silenceMs = 15 * bridgeHeartbeatMs;

/** The host takes 4 MiB in one write, and a character can be three bytes. */
const maxWrite = 2 ** 20;

/** The mod's end of one bridge process. */
interface Bridge {
  token: Awaited<ReturnType<Engine["process"]["open"]>>["token"];
  /** It has said that it lives. */
  started: boolean;
  unfinishedLine: string;
  stderr: string;
  waiting: Map<string, (answer: string) => void>;
  /** Set once it is gone. Zero if it left in good order. */
  exitCode?: number;
}

let current: Promise<Bridge> | undefined;
let lastId = 0;

function take(bridge: Bridge, piece: Piece): void {
  if ("exit" in piece) bridge.exitCode ??= piece.exit.code ?? 1;
  else if (piece.stream === "stderr") bridge.stderr = (bridge.stderr + piece.text).slice(-500);
  else {
    bridge.started = true;
    const lines = piece.text.split("\n");
    lines[0] = bridge.unfinishedLine + lines[0];
    bridge.unfinishedLine = lines.pop() ?? "";
    for (const line of lines) {
      const space = line.indexOf(" ");
      bridge.waiting.get(line.slice(0, space))?.(line.slice(space + 1));
    }
  }
}

/**
 * Reads one piece, or returns early once another hook's read has brought the answer. Each waiting hook reads for itself,
 * because the host counts time against a hook unless a `$` call of its own is in flight.
 */
async function readPiece($: Engine, bridge: Bridge, answered?: Promise<unknown>): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const silence = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error("it stopped answering")), silenceMs);
  });
  const read = $.process.read({ token: bridge.token }).then((piece) => take(bridge, piece));
  try {
    await Promise.race([read, silence, ...(answered ? [answered] : [])]);
  } catch (error) {
    bridge.exitCode ??= 1;
    bridge.stderr ||= error instanceof Error ? error.message : "";
  } finally {
    clearTimeout(timer);
  }
}

async function open($: Engine, argv: string[]): Promise<Bridge> {
  const { token } = await $.process.open({ argv, env: await $.process.hookEnv() });
  const bridge: Bridge = { token, started: false, unfinishedLine: "", stderr: "", waiting: new Map() };
  while (!bridge.started && bridge.exitCode === undefined) await readPiece($, bridge);
  return bridge;
}

/** Runs `work` on the bridge, which is started if there is none, and forgotten if it has gone. */
async function withBridge<T>($: Engine, argv: string[], work: (bridge: Bridge) => Promise<T>): Promise<[Bridge, T]> {
  current ??= open($, argv);
  const opening = current;
  let bridge: Bridge | undefined;
  try {
    bridge = await opening;
    return [bridge, await work(bridge)];
  } finally {
    if (current === opening && (!bridge || bridge.exitCode !== undefined)) {
      current = undefined;
      if (bridge) $.process.close({ token: bridge.token }).catch(() => {});
    }
  }
}

async function exchange($: Engine, bridge: Bridge, request: string): Promise<string | undefined> {
  const id = String(++lastId);
  let answer: string | undefined;
  const answered = new Promise<void>((resolve) =>
    bridge.waiting.set(id, (text) => {
      answer = text;
      resolve();
    }),
  );
  const line = `${id} ${request}\n`;
  for (let start = 0; start < line.length && bridge.exitCode === undefined; ) {
    // A write must not end between the two halves of a character.
    const end = start + maxWrite + (/[\uD800-\uDBFF]/.test(line[start + maxWrite - 1] ?? "") ? 1 : 0);
    // A bridge that cannot be written to has gone, which the read reports.
    $.process.send({ token: bridge.token, text: line.slice(start, end) }).catch(() => {});
    start = end;
  }
  while (answer === undefined && bridge.exitCode === undefined) await readPiece($, bridge, answered);
  bridge.waiting.delete(id);
  return answer;
}

/** Waits for an answer that another hook asked for. Most come at once, and cost no further read. */
export async function readUntil($: Engine, answer: Promise<unknown>): Promise<void> {
  let settled = false;
  const done = Promise.allSettled([answer]).then(() => {
    settled = true;
  });
  while (!settled) {
    let timer: ReturnType<typeof setTimeout> | undefined;
    await Promise.race([done, new Promise((resolve) => (timer = setTimeout(resolve, 10)))]);
    clearTimeout(timer);
    const bridge = settled ? undefined : await current?.catch(() => undefined);
    if (bridge) await readPiece($, bridge, done);
  }
}

/** Whether the bridge runs, or can be started. */
export async function bridgeStarts($: Engine, argv: string[]): Promise<boolean> {
  const [, started] = await withBridge($, argv, async (bridge) => bridge.started).catch(() => []);
  return started === true;
}

/** The runtime's answer to an event. A bridge that is lost is replaced once, unless a command could run twice; then this throws. */
export async function askBridge($: Engine, argv: string[], event: string, payload: object): Promise<string> {
  const request = `${event} ${JSON.stringify(payload)}`;
  for (let tries = 0, losses = 0; ; tries++) {
    const [{ started, exitCode, stderr }, answer] = await withBridge($, argv, (one) => exchange($, one, request));
    if (answer !== undefined) return answer;
    // Our entries leave in silence where Tenterhook is not installed.
    if (exitCode === 0 && !started) return "";
    if (exitCode !== 0) losses++;
    if (losses > (event === commandEvent ? 0 : 1) || tries > 20)
      throw new Error(stderr.trim() || "its process was ended");
  }
}
