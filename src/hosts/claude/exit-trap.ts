// Without the mod, no hook can replace a failing command's output. But the host collects that output in a file, which it
// reads once the shell has exited, and it runs the lines of CLAUDE_ENV_FILE in that shell first. So a trap on EXIT has
// the file edited. The command's text, its permission check and its exit code stay as they are.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { dirsOf, type Env } from "../../lib/dirs.ts";
import { statOf, writeAtomic } from "../../lib/fs/files.ts";
import { isWindows } from "../../lib/paths.ts";
import { programPath } from "../../lib/self.ts";
import { shellQuote } from "../../lib/text/text.ts";
import type { Incoming } from "../host.ts";
import { shellFailedEvent } from "./ending.ts";

/** The failed command may have changed these in its shell. */
const pinned = ["HOME", "PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "CLAUDE_PROJECT_DIR"];

/** Its argument is the shell's process id. */
function scriptFor({ event }: Incoming, env: Env): string {
  const payload = JSON.stringify({ hook_event_name: shellFailedEvent, session_id: event.session_id, cwd: event.cwd });
  const relay = shellQuote(programPath("hook.sh", dirsOf(env)));
  return [
    ...pinned.map((name) => (env[name] ? `export ${name}=${shellQuote(env[name])}` : `unset ${name}`)),
    "unset NODE_OPTIONS",
    `TENTERHOOK_OUTPUT=$(readlink "/proc/$1/fd/1" || lsof -a -p "$1" -d 1 -Fn | sed -n 's/^n//p')`,
    "export TENTERHOOK_OUTPUT",
    `printf '%s\\n' ${shellQuote(payload)} | /bin/sh ${relay} claude ${shellFailedEvent} ${relay} >/dev/null\n`,
  ].join("\n");
}

/** The trap is set only while the session's script exists, so a session that has the mod pays nothing. */
export function trapFailures(incoming: Incoming, env: Env): void {
  const { event, session } = incoming;
  if (isWindows) return;
  const script = join(dirsOf(env).state, "exit-traps", session.id.replace(/\W/g, "-").slice(-100));
  const isStart = event.hook_event_name === "SessionStart";
  if (isStart && env.CLAUDE_ENV_FILE) {
    const trap = `{ [ $? = 0 ] || /bin/sh ${shellQuote(script)} $$ || :; } 2>/dev/null`;
    appendFileSync(env.CLAUDE_ENV_FILE, `[ ! -r ${shellQuote(script)} ] || trap ${shellQuote(trap)} EXIT\n`);
  }
  // Entries that know of the mod only by its variable would not notice if it unloaded.
  const mayLackMod = session.replaces !== "all" || env.TENTERHOOK_MOD !== undefined;
  if (mayLackMod && (isStart || !statOf(script))) writeAtomic(script, scriptFor(incoming, env));
}
