import { join } from "node:path";
import { parse } from "jsonc-parser";
import type { EventName } from "../contract/events.ts";
import { attempt } from "../lib/errors.ts";
import { readText } from "../lib/fs/files.ts";
import type { Workspace } from "../sdk/feature.ts";
import { localSettings } from "./claude/facts.ts";
import type { Host, Payload } from "./host.ts";
import { isOwnHandler, runsHookByHand } from "./own-entry.ts";

/** The shortest timeout of the entries that run Tenterhook for an event, those written by hand included. */
export function registeredTimeoutMs(host: Host, event: EventName, { env, project }: Workspace): number {
  const roots = new Set([project.root, env.CLAUDE_PROJECT_DIR ?? project.root]);
  const shared = [...roots].map((root) => host.settingsFile("project", env, root));
  const files = [
    host.settingsFile("user", env, project.root),
    ...shared,
    ...shared.map((file) => join(file, "..", localSettings)),
  ];
  const handlersIn = (file: string): Payload[] =>
    parse(readText(file) ?? "").hooks[host.events[event] ?? event].flatMap((entry: Payload) => entry.hooks ?? entry);
  const ours = files
    .flatMap((file) => attempt(() => handlersIn(file)) ?? [])
    .filter((handler) => isOwnHandler(handler) || runsHookByHand(handler));
  // An entry that cannot be found, such as a plugin's, most likely has the default.
  return Math.min(...(ours.length ? ours : [{}]).map(host.timeoutMs));
}
