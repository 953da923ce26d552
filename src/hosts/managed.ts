import { attempt } from "../lib/errors.ts";
import { readText, stampOf } from "../lib/fs/files.ts";
import { residentCache } from "../lib/resident.ts";
import { facts, type HostName } from "./facts.ts";
import type { Payload } from "./host.ts";
import { isManagedHandler } from "./own-entry.ts";

// Only a managed machine has a file to parse.
const parse = (text: string) => (require("jsonc-parser") as typeof import("jsonc-parser")).parse(text);

const known = residentCache<Record<string, (Payload & { hooks?: Payload[] })[]> | undefined>("hosts.managed-hooks", 5);

/** The handlers that `init --managed` registered for an event, by the host's name for it. It costs one stat. */
export function managedEntries(host: HostName, event: string | undefined): Payload[] {
  const file = facts[host].managedHookFile;
  const stamp = file && stampOf(file);
  if (!stamp || !event) return [];
  const handlers = (): Payload[] | undefined =>
    known(host, stamp, () => parse(readText(file) ?? "")?.hooks)?.[event]?.flatMap((entry) => entry.hooks ?? [entry]);
  // The file can hold an administrator's own entries too, in any shape.
  return attempt(() => handlers()?.filter(isManagedHandler)) ?? [];
}
