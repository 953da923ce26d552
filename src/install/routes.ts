import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type DirectAddress, directRoute, readDirectAddress } from "../daemon/transport/direct/address.ts";
import { isRelayCommand, relayCommand } from "../daemon/transport/relay/relay.ts";
import type { Host, Payload, SettingsScope } from "../hosts/host.ts";
import type { Dirs } from "../lib/dirs.ts";
import { currentLink } from "../lib/self.ts";
import { isRecord } from "../lib/text/text.ts";

/** How events reach us: by the shell relay, by `http` hooks for the per-tool events, or by starting Node. */
export type Way = "relay" | "direct" | "node";

const perTool = ["PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"];

/** The default way in for one of a host's events. */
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

/** Only a handler that we would write ourselves is ours. One that merely mentions Tenterhook is the user's. */
export function wayOf(handler: unknown): Way | undefined {
  if (!isRecord(handler)) return undefined;
  const { command, args, url } = handler;
  if (typeof url === "string") return /^http:\/\/127\.0\.0\.1:\d+\/tenterhook\/\w+$/.test(url) ? "direct" : undefined;
  if (typeof command !== "string") return undefined;
  if (isRelayCommand(command)) return command.startsWith(`set -- ${directRoute} `) ? "direct" : "relay";
  const words = Array.isArray(args)
    ? args.map(String)
    : command.match(/^node "(.*)" (hook) (--host) (\w+) (--event) (\w+)$/)?.slice(1);
  const [cli = "", hook, hostFlag, , eventFlag] = words ?? [];
  const isInstalledCli = cli.replaceAll("\\", "/").endsWith("/tenterhook/current/dist/cli.cjs");
  return isInstalledCli && isDeepStrictEqual([hook, hostFlag, eventFlag], ["hook", "--host", "--event"])
    ? "node"
    : undefined;
}

export const isOwnHandler = (handler: unknown): boolean => wayOf(handler) !== undefined;
