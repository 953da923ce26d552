import { once } from "node:events";
import type { Env } from "../system/dirs.ts";
import { Failure, messageOf } from "../system/errors.ts";

/** Puts a line into the session that `env` belongs to. The host acknowledges nothing. */
export async function post(env: Env, text: string): Promise<void> {
  const { CLAUDE_CODE_MESSAGING_SOCKET: path, CLAUDE_CODE_MESSAGING_TOKEN: token } = env;
  if (!path) throw new Failure("There is no session to post to: run this from a Claude Code hook or Bash call.");
  // The host drops plain text and content blocks without a word.
  const lines = [
    ...(token ? [{ type: "auth", token }] : []),
    { type: "user", message: { role: "user", content: text } },
  ];
  const { connect } = await import("node:net");
  const socket = connect(path).end(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  try {
    await once(socket, "finish", { signal: AbortSignal.timeout(5000) });
  } catch (error) {
    throw new Failure(`The session's socket did not take the message: ${messageOf(error)}`);
  } finally {
    socket.destroy();
  }
}
