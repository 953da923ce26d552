import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { type Dirs, dirsOf, type Env } from "../../lib/dirs.ts";
import { attempt, Failure, messageOf } from "../../lib/errors.ts";
import { appendJsonLines, readJsonLines } from "../../lib/fs/jsonl.ts";
import { shortHash } from "../../lib/hash.ts";
import { findSecrets, hide, maskFor } from "../../lib/secrets/mask.ts";
import { intact, type Stored } from "../../store/json.ts";

export const maxPostLength = 100_000;

/** How many turns in a row posted lines may start before the person has spoken again. */
const maxRounds = 5;

/** Where no hook tells us of turns, a loop shows as the same line again, or as a flood. */
const repeatWindowMs = 600_000;
const maxInWindow = 100;

/** A line was posted, a turn ended, or the person spoke. */
type TurnEvent = { kind: "post"; at: number; hash: string } | { kind: "stop" | "person" };

const storedEvent: Stored<TurnEvent> = v.union([
  v.object({ kind: v.literal("post"), at: v.number(), hash: v.string() }),
  v.object({ kind: v.picklist(["stop", "person"]) }),
]);

export const canPost = (env: Env): boolean => Boolean(env.CLAUDE_CODE_MESSAGING_SOCKET);

const postsDir = (dirs: Dirs): string => join(dirs.state, "posts");

/** The socket is named after a process id, which comes round again. The token does not. */
const recordFile = (env: Env): string =>
  join(postsDir(dirsOf(env)), shortHash(`${env.CLAUDE_CODE_MESSAGING_SOCKET}\0${env.CLAUDE_CODE_MESSAGING_TOKEN}`));

const entriesOf = (env: Env): TurnEvent[] =>
  (canPost(env) && attempt(() => intact(storedEvent, readJsonLines(recordFile(env))))) || [];

const record = (env: Env, entries: TurnEvent[]): void => appendJsonLines(recordFile(env), entries);

const hostNotice =
  /^\s*(<(task-notification|teammate-message|cross-session-message|system-reminder)\b|Another Claude session sent a message)/;

/** The prompt event also fires for the host's notices and for posted lines, and no field of it says which it is. */
export function fromPerson(prompt: string, env: Env): boolean {
  if (hostNotice.test(prompt)) return false;
  const posted = entriesOf(env).filter((entry) => entry.kind === "post");
  const hash = posted.length ? shortHash(prompt.trim()) : "";
  return !posted.some((entry) => entry.hash === hash);
}

/** Keeps the count of turns that posted lines have started. A session that was never posted to has no record. */
export function noteTurn(env: Env, kind: "stop" | "person"): void {
  const entries = entriesOf(env);
  if (!entries.length) return;
  // The record starts anew, but for the lines that may still be on their way: those must be known when they arrive.
  const carried = kind === "person" ? entries.filter((entry) => entry.kind === "post").slice(-maxInWindow) : [];
  if (kind === "person") rmSync(recordFile(env), { force: true });
  record(env, [...carried, { kind }]);
}

function refuseLoop(env: Env, hash: string): void {
  const all = entriesOf(env);
  const entries = all.slice(all.findLastIndex(({ kind }) => kind === "person") + 1);
  const rounds = entries.filter(({ kind }, index) => kind === "post" && entries[index - 1]?.kind !== "post").length;
  const newRound = entries.at(-1)?.kind !== "post";
  const recent = entries.flatMap((entry) =>
    entry.kind === "post" && Date.now() - entry.at < repeatWindowMs ? entry.hash : [],
  );
  const cause =
    (rounds + Number(newRound) > maxRounds && `posted lines have started ${maxRounds} turns`) ||
    (recent.filter((other) => other === hash).length >= maxRounds && `this line has been posted ${maxRounds} times`) ||
    (recent.length >= maxInWindow && `${maxInWindow} lines have been posted`);
  if (cause) throw new Failure(`Not posted: ${cause} since the person last spoke, and that could go on for ever.`);
}

/** Puts a line into the session that `env` belongs to. The host acknowledges nothing. */
export async function post(env: Env, text: string): Promise<void> {
  const { CLAUDE_CODE_MESSAGING_SOCKET: path, CLAUDE_CODE_MESSAGING_TOKEN: token } = env;
  if (!path) throw new Failure("There is no session to post to: run this from a Claude Code hook or Bash call.");
  if (!text.trim()) throw new Failure("There is nothing to post: the text is empty.");
  if (text.length > maxPostLength) throw new Failure("Not posted: the text is over the limit of 100,000 characters.");
  // A posted line reaches the model as a prompt, which no filter of outputs sees.
  const content = hide(text, await findSecrets(text, "sure"), maskFor);
  const hash = shortHash(content.trim());
  refuseLoop(env, hash);
  // The host drops plain text and content blocks without a word.
  const lines = [...(token ? [{ type: "auth", token }] : []), { type: "user", message: { role: "user", content } }];
  const { connect } = await import("node:net");
  const socket = connect(path);
  const signal = AbortSignal.timeout(5000);
  try {
    await once(socket, "connect", { signal });
    attempt(() => record(env, [{ kind: "post", at: Date.now(), hash }]));
    await once(socket.end(lines.map((line) => `${JSON.stringify(line)}\n`).join("")), "finish", { signal });
  } catch (error) {
    throw new Failure(`The session's socket did not take the message: ${messageOf(error)}`);
  } finally {
    socket.destroy();
  }
}
