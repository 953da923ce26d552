import { parse } from "unbash";
import type { Env } from "../../../lib/dirs.ts";
import { residentCache } from "../../../lib/resident.ts";

const parsed = residentCache<Env>("relay.environments", 64);

/** The environment that a shell's `export -p` printed. A session sends the same text again and again. */
export function parseExported(text: string): Env {
  return parsed(text, "", () => {
    const env: Record<string, string> = {};
    for (const { command } of parse(text).commands) {
      if (command.type !== "Command") continue;
      for (const word of command.suffix) {
        if (word.type === "Assignment") env[word.name] = word.value?.type === "Word" ? word.value.value : "";
      }
    }
    return env;
  });
}
