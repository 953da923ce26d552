import { join } from "node:path";
import type { Host, Payload } from "../hosts/host.ts";
import { directRoute, portableScript, projectCommand, relayCommand, rerouted, type Way } from "../hosts/own-entry.ts";
import type { SettingsScope } from "../hosts/paths.ts";
import type { Dirs } from "../lib/dirs.ts";
import { currentLink } from "../lib/self.ts";
import { lastingNode } from "./lasting-node.ts";

/** The default handler for one of a host's events: the relay. */
export const handlerFor = (host: Host, event: string, scope: SettingsScope = "user"): Payload => ({
  type: "command",
  command: scope === "project" ? projectCommand(`${host.name}:project`, event) : relayCommand(host.name, event),
});

export interface HandlerOptions {
  /** Claude Code's mod may do the work of the PreToolUse entry, so that a call starts no process. */
  viaMod?: boolean;
  /** The host would ignore `args`, and start Node with none. */
  lacksArgs?: boolean;
}

/** Only Claude Code can start a program without a shell. The others' line reads the same in sh, cmd and PowerShell. */
export function nodeHandler(
  host: Host,
  event: string,
  cli: string,
  node = process.execPath,
  lacksArgs = false,
): Payload {
  const args = ["hook", "--host", host.name, "--event", event];
  if (host.name === "claude" && !lacksArgs) return { type: "command", command: node, args: [cli, ...args] };
  return { type: "command", command: `node "${cli.replaceAll("\\", "/")}" ${args.join(" ")}` };
}

/** A project's entry that starts Node, and is the same on every machine and system. */
function portableHandler(host: Host, event: string, lacksArgs = false): Payload {
  const args = ["tenterhook", "hook", "--host", `${host.name}:project`, "--event", event];
  if (host.name === "claude" && !lacksArgs)
    return { type: "command", command: "node", args: ["-e", portableScript, ...args] };
  return { type: "command", command: `node -e "${portableScript}" ${args.join(" ")}` };
}

export function handlersFor(
  host: Host,
  scope: SettingsScope,
  way: Way,
  dirs: Dirs,
  { viaMod = false, lacksArgs }: HandlerOptions = {},
): (event: string) => Payload {
  const byNode = (event: string): Payload =>
    scope === "project"
      ? portableHandler(host, event, lacksArgs)
      : nodeHandler(host, event, join(currentLink(dirs), "dist/cli.cjs"), lastingNode(dirs), lacksArgs);
  return (event) => {
    const handler = way === "node" ? byNode(event) : handlerFor(host, event, scope);
    // A committed relay entry has one form, whoever wrote it.
    const direct = viaMod && event === "PreToolUse" && (scope === "user" || way === "node");
    return (host.name === "claude" && direct && rerouted(handler, directRoute)) || handler;
  };
}
