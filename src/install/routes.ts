import { join } from "node:path";
import { type DirectAddress, readDirectAddress } from "../daemon/transport/direct/address.ts";
import type { Host, Payload } from "../hosts/host.ts";
import { directRoute, relayCommand, type Way } from "../hosts/own-entry.ts";
import type { SettingsScope } from "../hosts/paths.ts";
import type { Dirs } from "../lib/dirs.ts";
import { currentLink } from "../lib/self.ts";

const perTool = ["PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"];

/** The default handler for one of a host's events: the relay. */
export const handlerFor = (host: Host, event: string, scope: SettingsScope = "user"): Payload => ({
  type: "command",
  command: relayCommand(scope === "project" && !host.mergesDuplicates ? `${host.name}:project` : host.name, event),
});

function directHandler(event: string, { port, token }: DirectAddress): Payload {
  if (!perTool.includes(event)) return { type: "command", command: relayCommand(directRoute, event) };
  return {
    type: "http",
    url: `http://127.0.0.1:${port}/tenterhook/${event}`,
    headers: { Authorization: `Bearer ${token}` },
  };
}

/** Only Claude Code can start a program without a shell. The others' line reads the same in sh, cmd and PowerShell. */
export function nodeHandler(host: Host, event: string, cli: string): Payload {
  const args = ["hook", "--host", host.name, "--event", event];
  if (host.name === "claude") return { type: "command", command: process.execPath, args: [cli, ...args] };
  return { type: "command", command: `node "${cli.replaceAll("\\", "/")}" ${args.join(" ")}` };
}

export function handlersFor(
  host: Host,
  scope: SettingsScope,
  way: Way,
  dirs: Dirs,
  address = readDirectAddress(dirs),
): (event: string) => Payload {
  if (way === "node") return (event) => nodeHandler(host, event, join(currentLink(dirs), "dist/cli.cjs"));
  return (event) => (way === "direct" && address ? directHandler(event, address) : handlerFor(host, event, scope));
}
