import claude from "./claude/facts.ts";
import codex from "./codex/facts.ts";
import copilot from "./copilot/facts.ts";
import cursor from "./cursor/facts.ts";
import type { HostFacts as Facts } from "./facts-type.ts";
import gemini from "./gemini/facts.ts";

// What is known of each host, as data that any layer may import. The adapters beside it hold the behaviour.

const declared = { claude, codex, gemini, copilot, cursor };

export type HostName = keyof typeof declared;
export type HostFacts = Facts<HostName>;

export const facts: { [Name in HostName]: Facts<Name> } = declared;
export const allFacts: readonly HostFacts[] = Object.values(facts);
export const hostNames: readonly HostName[] = allFacts.map(({ name }) => name);
