import { join } from "node:path";
import type { Host, Payload } from "../hosts/host.ts";
import { directRoute, projectCommand, relayCommand, rerouted, type Way } from "../hosts/own-entry.ts";
import type { SettingsScope } from "../hosts/paths.ts";
import type { Dirs } from "../lib/dirs.ts";
import { currentLink } from "../lib/self.ts";

/** The default handler for one of a host's events: the relay. */
export const handlerFor = (host: Host, event: string, scope: SettingsScope = "user"): Payload => ({
  type: "command",
  command: scope === "project" ? projectCommand(`${host.name}:project`, event) : relayCommand(host.name, event),
});

/** Only Claude Code can start a program without a shell. The others' line reads the same in sh, cmd and PowerShell. */
export function nodeHandler(host: Host, event: string, cli: string): Payload {
  const args = ["hook", "--host", host.name, "--event", event];
  if (host.name === "claude") return { type: "command", command: process.execPath, args: [cli, ...args] };
  return { type: "command", command: `node "${cli.replaceAll("\\", "/")}" ${args.join(" ")}` };
}

/** `viaMod`: Claude Code's mod may do the work of the PreToolUse entry, so that a call starts no process. */
export function handlersFor(
  host: Host,
  scope: SettingsScope,
  way: Way,
  dirs: Dirs,
  viaMod = false,
): (event: string) => Payload {
  return (event) => {
    const handler =
      way === "node"
        ? nodeHandler(host, event, join(currentLink(dirs), "dist/cli.cjs"))
        : handlerFor(host, event, scope);
    const direct = event === "PreToolUse" ? viaMod && way !== "relay" : way === "direct";
    return (host.name === "claude" && direct && rerouted(handler, directRoute)) || handler;
  };
}
