// The system-wide install: the managed config, a runtime that only an administrator can change, and each host's
// managed entries, which run that runtime. Claude Code's also load its mod.

import { chmodSync, lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { managedConfigFile, managedDir } from "../config/managed.ts";
import { describeProblem } from "../config/types.ts";
import { features } from "../features/index.ts";
import { modName } from "../hosts/claude/facts.ts";
import { claude } from "../hosts/claude/index.ts";
import { broadSubscriptions } from "../hosts/claude/register.ts";
import { facts } from "../hosts/facts.ts";
import type { Host, Payload } from "../hosts/host.ts";
import { hosts } from "../hosts/index.ts";
import { managedEntries } from "../hosts/managed.ts";
import { managedCommand, managedRouteOf } from "../hosts/own-entry.ts";
import { attempt, Failure, messageOf } from "../lib/errors.ts";
import { statOf, writeAtomic } from "../lib/fs/files.ts";
import { readUserFile, writeUserFile } from "../lib/fs/user-file.ts";
import { isWindows } from "../lib/paths.ts";
import { buildId } from "../lib/self.ts";
import { subscriptionsFor } from "../runtime/needs.ts";
import { openWorkspace, parse } from "../runtime/workspace.ts";
import type { Check, Workspace } from "../sdk/feature.ts";
import { withEntries } from "./entries.ts";
import { type Probe, probeHandler } from "./probe.ts";
import { copyRuntime, installRuntime, removeRuntime } from "./runtime.ts";

const relay = join(managedDir, "relay.sh");
const current = join(managedDir, "current");
const marketplace = "tenterhook-managed";

const starter = `# Tenterhook's policy for every user of this machine. No user, project or pause loosens it.
# While this file exists, that holds for the guard's defaults, the timeline and masking too.
# It takes the keys of any other config. Run \`tenterhook init --managed\` after each edit.

# guard:
#   noPush: [main]
#   secrets: ["*.pem"]
`;

const prologue =
  '[ -z "${NODE_OPTIONS-}" ] || { export TENTERHOOK_NODE_OPTIONS="$NODE_OPTIONS"; unset NODE_OPTIONS; }\n';

function handlerFor({ name }: Host, event: string): Payload {
  const route = managedRouteOf(name);
  if (!isWindows) return { type: "command", command: managedCommand(relay, route, event) };
  const args = [join(current, "dist/cli.cjs"), "hook", "--host", route, "--event", event];
  return { type: "command", command: process.execPath, args };
}

/** They serve every project of every user, so they are the broad entries, and whatever else the managed config needs. */
function entriesFor(host: Host, { policy, dirs }: Workspace): Record<string, unknown[]> {
  const own = subscriptionsFor(features, policy.managed ? [policy.managed] : [], { ...dirs, config: managedDir })
    .filter(({ event }) => !broadSubscriptions.some((broad) => broad.event === event))
    .map(({ tools: _, ...subscription }) => subscription);
  return host.entries([...broadSubscriptions, ...own], (event) => handlerFor(host, event));
}

function claudeSettings(hooks: Record<string, unknown[]>): string {
  const settings = {
    hooks,
    // A prefix is a program that the host runs in the place of each hook, and a low cap ends a turn past its gates.
    env: { CLAUDE_CODE_SHELL_PREFIX: "", CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: "8" },
    extraKnownMarketplaces: { [marketplace]: { source: { source: "directory", path: managedDir } } },
    enabledPlugins: { [`${modName}@${marketplace}`]: true },
  };
  return `${JSON.stringify(settings, null, 2)}\n`;
}

export interface FileChange {
  file: string;
  before?: string;
  after?: string;
}

export interface HostChange extends FileChange {
  host: Host;
}

/** Each host's system-wide file with these entries of ours, or with none. An administrator's own settings there stay. */
function hostChanges(entriesOf?: (host: Host) => Record<string, unknown[]>): HostChange[] {
  return hosts.flatMap((host) => {
    const file = facts[host.name].managedHookFile;
    if (!file) return [];
    const [before, entries] = [readUserFile(file), entriesOf?.(host)];
    if (host === claude) return { host, file, before, after: entries && claudeSettings(entries) };
    const { emptySettings = "{}\n", comments } = host;
    const text = withEntries({ file, text: before?.trim() ? before : emptySettings, comments }, entries ?? {});
    return { host, file, before, after: text === emptySettings ? undefined : text };
  });
}

export async function planManaged(workspace: Workspace): Promise<{ config: FileChange; changes: HostChange[] }> {
  const config = readUserFile(managedConfigFile);
  const { problems } = await parse(config?.replace(/^\ufeff/, "") ?? "", managedConfigFile, "user");
  if (problems) throw new Failure(`${problems.map(describeProblem).join("\n")}\nNothing was changed.`);
  return {
    config: { file: managedConfigFile, before: config, after: config ?? starter },
    changes: hostChanges((host) => entriesFor(host, workspace)),
  };
}

function makeOpenFolder(folder: string): void {
  if (statOf(folder)) return;
  makeOpenFolder(dirname(folder));
  mkdirSync(folder);
  chmodSync(folder, 0o755);
}

function apply({ file, before, after }: FileChange): void {
  if (before === after) return;
  if (after === undefined) {
    rmSync(file);
    // Only an empty folder goes.
    attempt(() => [dirname(file), dirname(dirname(file))].forEach((folder) => void rmdirSync(folder)));
  } else {
    makeOpenFolder(dirname(file));
    writeUserFile(file, before, after);
  }
}

/** Whatever the administrator's umask, every user must be able to read it, and none to change it. */
function openToAll(path: string): void {
  const stats = lstatSync(path);
  if (stats.isSymbolicLink()) return;
  chmodSync(path, stats.isDirectory() || stats.mode & 0o100 ? 0o755 : 0o644);
  if (stats.isDirectory()) for (const name of readdirSync(path)) openToAll(join(path, name));
}

function asAdministrator(work: () => void): void {
  try {
    work();
  } catch (error) {
    throw new Failure(`${messageOf(error)}\nThe managed install needs an administrator: try it with sudo.`);
  }
}

/** The runtime comes first, then its test, and the entries last: one that fails would block every user's calls. */
export async function installManaged({ cwd, env, dirs }: Workspace): Promise<Probe[]> {
  asAdministrator(() => {
    const system = { ...dirs, data: managedDir };
    copyRuntime(system);
    openToAll(managedDir);
    installRuntime(system, env, { mode: 0o755, prologue });
    const plugins = [{ name: modName, source: `./runtime/${buildId()}/dist/mod` }];
    const listing = JSON.stringify({ name: marketplace, owner: { name: "Tenterhook" }, plugins });
    writeAtomic(join(managedDir, ".claude-plugin/marketplace.json"), listing, { mode: 0o644 });
    if (!statOf(managedConfigFile)) writeAtomic(managedConfigFile, starter, { mode: 0o644, durable: true });
    openToAll(managedDir);
  });
  const workspace = await openWorkspace(cwd, env);
  const probes = await probeHandler(claude, handlerFor(claude, "PreToolUse"), workspace);
  const failed = probes.find((probe) => probe.failed);
  if (failed) throw new Failure(`No entry was written, because the hook does not work here: ${failed.got}.`);
  const changes = hostChanges((host) => entriesFor(host, workspace));
  asAdministrator(() => changes.forEach(apply));
  return probes;
}

export const isManagedIn = ({ name, events }: Host): boolean => managedEntries(name, events.PreToolUse).length > 0;

export const hasManagedEntries = (): boolean => hosts.some(isManagedIn);

export const planManagedRemoval = (): HostChange[] => hostChanges().filter(({ host }) => isManagedIn(host));

/** The config is the administrator's own work, and stays. */
export function removeManaged(changes: HostChange[], { dirs }: Workspace): void {
  asAdministrator(() => {
    changes.forEach(apply);
    rmSync(join(managedDir, ".claude-plugin"), { recursive: true, force: true });
    removeRuntime({ ...dirs, data: managedDir });
  });
}

export async function managedChecks(workspace: Workspace): Promise<Check[]> {
  const [name, fix] = ["managed", "An administrator runs `tenterhook init --managed`."];
  const registered = hosts.filter(isManagedIn);
  const [host] = registered;
  if (!host) {
    const message = `${managedConfigFile} has no managed entries, so it holds only while a user's own hooks run.`;
    return workspace.policy.managed ? [{ name, status: "warning", message, fix }] : [];
  }
  const [handler] = managedEntries(host.name, host.events.PreToolUse);
  const failed = (await probeHandler(host, handler, workspace)).find((probe) => probe.failed);
  if (failed) return [{ name, status: "error", message: `The managed entry ${failed.got}.`, fix }];
  const message = `Registered for every user of ${registered.map(({ title }) => title).join(", ")}.`;
  return [{ name, status: "ok", message }];
}
