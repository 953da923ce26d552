import { join } from "node:path";
import { parse } from "jsonc-parser";
import type { EventName } from "../contract/events.ts";
import { attempt } from "../lib/errors.ts";
import { readText, statOf } from "../lib/fs/files.ts";
import type { Workspace } from "../sdk/feature.ts";
import { localSettings } from "./claude/facts.ts";
import { standsDown } from "./claude/precedence.ts";
import { broadSubscriptions } from "./claude/register.ts";
import type { Host, Payload } from "./host.ts";
import { managedEntries } from "./managed.ts";
import { isOwnHandler, pluginRoute, runsHookByHand } from "./own-entry.ts";
import { eventCalled } from "./translate.ts";

/** The entries that run Tenterhook for an event, those written by hand included. */
function handlersOf(host: Host, event: EventName, { env, project }: Workspace): Payload[] {
  const managed = managedEntries(host.name, host.events[event]);
  if (managed.length) return managed;
  // The host sets a plugin's root only for that plugin's own hooks.
  if (
    env.CLAUDE_PLUGIN_ROOT &&
    statOf(join(env.CLAUDE_PLUGIN_ROOT, "dist/plugin-hooks.json")) &&
    !standsDown(pluginRoute, env)
  )
    return broadSubscriptions.filter((one) => one.event === event).map((one) => ({ timeout: one.timeoutSeconds }));
  const roots = new Set([project.root, env.CLAUDE_PROJECT_DIR ?? project.root]);
  const shared = [...roots].map((root) => host.settingsFile("project", env, root));
  const files = [
    host.settingsFile("user", env, project.root),
    ...shared,
    ...shared.map((file) => join(file, "..", localSettings)),
  ];
  const handlersIn = (file: string): Payload[] =>
    parse(readText(file) ?? "").hooks[host.events[event] ?? event].flatMap((entry: Payload) => entry.hooks ?? entry);
  return files
    .flatMap((file) => attempt(() => handlersIn(file)) ?? [])
    .filter((handler) => isOwnHandler(handler) || runsHookByHand(handler));
}

export function registeredTimeoutMs(host: Host, event: EventName, workspace: Workspace): number {
  const ours = handlersOf(host, event, workspace);
  // An entry that cannot be found, such as another plugin's, most likely has the default.
  return Math.min(...(ours.length ? ours : [{}]).map(host.timeoutMs));
}

/** Whether the host's settings send us this very event, and not another that stands in for it. */
export const isRegistered = (host: Host, event: EventName, workspace: Workspace): boolean =>
  eventCalled(host.events, host.events[event] ?? "") === event && handlersOf(host, event, workspace).length > 0;
