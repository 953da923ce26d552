// The system-wide install: the managed config, a runtime that only an administrator can change, and Claude Code's
// managed entries, which run that runtime and load its mod.

import { chmodSync, lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { managedConfigFile, managedDir } from "../config/managed.ts";
import { describeProblem } from "../config/types.ts";
import { features } from "../features/index.ts";
import { modName } from "../hosts/claude/facts.ts";
import { claude } from "../hosts/claude/index.ts";
import { managedEntries, managedSettingsFile } from "../hosts/claude/managed.ts";
import { broadSubscriptions } from "../hosts/claude/register.ts";
import type { Payload } from "../hosts/host.ts";
import { managedCommand, managedRoute } from "../hosts/own-entry.ts";
import { attempt, Failure, messageOf } from "../lib/errors.ts";
import { statOf, writeAtomic } from "../lib/fs/files.ts";
import { readUserFile } from "../lib/fs/user-file.ts";
import { isWindows } from "../lib/paths.ts";
import { buildId } from "../lib/self.ts";
import { subscriptionsFor } from "../runtime/needs.ts";
import { openWorkspace, parse } from "../runtime/workspace.ts";
import type { Check, Workspace } from "../sdk/feature.ts";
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

function handlerFor(event: string): Payload {
  if (!isWindows) return { type: "command", command: managedCommand(relay, managedRoute, event) };
  const args = [join(current, "dist/cli.cjs"), "hook", "--host", managedRoute, "--event", event];
  return { type: "command", command: process.execPath, args };
}

/** They serve every project of every user, so they are the broad entries, and whatever else the managed config needs. */
function managedSettings({ policy, dirs }: Workspace): string {
  const own = subscriptionsFor(features, policy.managed ? [policy.managed] : [], { ...dirs, config: managedDir })
    .filter(({ event }) => !broadSubscriptions.some((broad) => broad.event === event))
    .map(({ tools: _, ...subscription }) => subscription);
  const settings = {
    hooks: claude.entries([...broadSubscriptions, ...own], handlerFor),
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

export async function planManaged(workspace: Workspace): Promise<FileChange[]> {
  const config = readUserFile(managedConfigFile);
  const { problems } = await parse(config?.replace(/^\ufeff/, "") ?? "", managedConfigFile, "user");
  if (problems) throw new Failure(`${problems.map(describeProblem).join("\n")}\nNothing was changed.`);
  return [
    { file: managedConfigFile, before: config, after: config ?? starter },
    { file: managedSettingsFile, before: readUserFile(managedSettingsFile), after: managedSettings(workspace) },
  ];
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
  const probes = await probeHandler(claude, handlerFor("PreToolUse"), workspace);
  const failed = probes.find((probe) => probe.failed);
  if (failed) throw new Failure(`No entry was written, because the hook does not work here: ${failed.got}.`);
  asAdministrator(() => {
    for (const folder of [dirname(dirname(managedSettingsFile)), dirname(managedSettingsFile)])
      if (mkdirSync(folder, { recursive: true })) chmodSync(folder, 0o755);
    writeAtomic(managedSettingsFile, managedSettings(workspace), { mode: 0o644, durable: true });
  });
  return probes;
}

/** The config is the administrator's own work, and stays. */
export function removeManaged({ dirs }: Workspace): void {
  asAdministrator(() => {
    for (const path of [managedSettingsFile, join(managedDir, ".claude-plugin")])
      rmSync(path, { recursive: true, force: true });
    removeRuntime({ ...dirs, data: managedDir });
    for (const folder of [dirname(managedSettingsFile), dirname(dirname(managedSettingsFile))])
      attempt(() => rmdirSync(folder));
  });
}

export const hasManagedEntries = (): boolean => managedEntries("PreToolUse").length > 0;

export async function managedChecks(workspace: Workspace): Promise<Check[]> {
  const [name, fix] = ["managed", "An administrator runs `tenterhook init --managed`."];
  const [handler] = managedEntries("PreToolUse");
  if (!handler) {
    const message = `${managedConfigFile} has no managed entries, so it holds only while a user's own hooks run.`;
    return workspace.policy.managed ? [{ name, status: "warning", message, fix }] : [];
  }
  const failed = (await probeHandler(claude, handler, workspace)).find((probe) => probe.failed);
  if (failed) return [{ name, status: "error", message: `The managed entry ${failed.got}.`, fix }];
  return [{ name, status: "ok", message: `Registered for every user in ${managedSettingsFile}.` }];
}
