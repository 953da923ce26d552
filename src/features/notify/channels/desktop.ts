import type { Env } from "../../../lib/dirs.ts";
import { Failure } from "../../../lib/errors.ts";
import { findProgram } from "../../../lib/process/programs.ts";
import { run } from "../../../lib/process/run.ts";
import { clip } from "../../../lib/text/text.ts";
import type { Message } from "../notice.ts";
import { escapeMarkup } from "./http.ts";

const appleScript = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";

function commandFor(title: string, body: string): [string, ...string[]] {
  if (process.platform === "darwin") return ["osascript", "-e", appleScript, "--", title, body];
  // notify-send reads backslash escapes in the body, and the desktop reads markup there.
  return ["notify-send", "--app-name=Tenterhook", "--", title, escapeMarkup(body).replaceAll("\\", "\\\\")];
}

export async function sendDesktop(env: Env, { title, body }: Message, timeoutMs: number): Promise<void> {
  const command = commandFor(title, clip(body, 500));
  if (!findProgram(command[0], env)) throw new Failure(`${command[0]} is not on the PATH`);
  const { code, stderr, error } = await run(command, { cwd: "/", env, timeoutMs });
  if (code !== 0) throw new Failure(`${command[0]} failed: ${error ?? (stderr.trim() || "it gave no reason")}`);
}
