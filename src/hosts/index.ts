import { UsageError } from "../lib/errors.ts";
import { claude } from "./claude/index.ts";
import { codex } from "./codex/index.ts";
import { copilot } from "./copilot/index.ts";
import { cursor } from "./cursor/index.ts";
import type { HostName } from "./facts.ts";
import { gemini } from "./gemini/index.ts";
import type { Host } from "./host.ts";

const adapters: Record<HostName, Host> = { claude, codex, gemini, copilot, cursor };

export const hosts: readonly Host[] = Object.values(adapters);

export function hostNamed(name: string): Host {
  const host = hosts.find((candidate) =>
    [candidate.name, `${candidate.name}-code`, `${candidate.name}-cli`].includes(name.toLowerCase()),
  );
  if (!host)
    throw new UsageError(`Unknown host "${name}". The hosts are ${hosts.map((known) => known.name).join(", ")}.`);
  return host;
}
