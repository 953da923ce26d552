import { UsageError } from "../system/errors.ts";
import { claude } from "./claude/index.ts";
import type { Host } from "./host.ts";

export const hosts: readonly Host[] = [claude];

export function hostNamed(name: string): Host {
  const host = hosts.find((candidate) => candidate.name === name.toLowerCase());
  if (!host)
    throw new UsageError(`Unknown host "${name}". The hosts are ${hosts.map((known) => known.name).join(", ")}.`);
  return host;
}
