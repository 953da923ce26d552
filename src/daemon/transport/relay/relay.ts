import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Dirs, Env } from "../../../lib/dirs.ts";
import { findProgram } from "../../../lib/process/programs.ts";
import { buildId, installedDir, packageDir } from "../../../lib/self.ts";
import { shellQuote } from "../../../lib/text/text.ts";

export const relayFile = (dirs: Dirs): string => join(dirs.data, "relay.sh");

/** The relay, with this machine's paths in it: the hook's PATH may lack them. */
export function relayScript(dirs: Dirs, env: Env): string {
  const tool = (name: string): string => findProgram(name, { PATH: `/bin:/usr/bin:${env.PATH}` }) ?? name;
  const values: Record<string, string> = {
    NODE: process.execPath,
    CLI: join(installedDir(dirs), "dist/cli.cjs"),
    DD: tool("dd"),
    SLEEP: tool("sleep"),
    BUILD: buildId(),
  };
  return readFileSync(join(packageDir, "dist/relay.sh"), "utf8").replace(/@([A-Z]+)@/g, (_, name: string) =>
    shellQuote(values[name] ?? ""),
  );
}

const missing = JSON.stringify({
  systemMessage:
    "Tenterhook is registered here but not installed, so nothing is guarded. Install it and run `tenterhook init`.",
});

/**
 * The shell string that a host runs. It is the same on every machine and in every settings file, so it can be
 * committed, and the host runs it once when both the user and the project have it.
 */
export function relayCommand(route: string, name: string): string {
  const without = /^sessionStart$/i.test(name) ? `{ echo ${shellQuote(missing)}; exit 0; }` : "exit 0";
  return `set -- ${route} ${name} "\${XDG_DATA_HOME:-$HOME/.local/share}/tenterhook/relay.sh"; [ -r "$3" ] || ${without}; . "$3"`;
}

export function isRelayCommand(command: string): boolean {
  const [, route, name] = command.match(/^set -- ([\w:]+) (\w+) /) ?? [];
  return route !== undefined && name !== undefined && command === relayCommand(route, name);
}
