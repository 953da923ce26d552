import { pausedUntil } from "../config/pause.ts";
import { relayFile } from "../daemon/transport/relay/relay.ts";
import { ensureDaemon } from "../daemon/transport/socket/client.ts";
import { features } from "../features/index.ts";
import { packageFor } from "../hosts/claude/precedence.ts";
import { hostNamed, hosts } from "../hosts/index.ts";
import { wayOf } from "../hosts/own-entry.ts";
import { messageOf } from "../lib/errors.ts";
import { readText } from "../lib/fs/files.ts";
import { readLog } from "../lib/log.ts";
import { isWindows } from "../lib/paths.ts";
import { buildId } from "../lib/self.ts";
import { formatDuration } from "../lib/text/duration.ts";
import { clip } from "../lib/text/text.ts";
import { lastEvent } from "../runtime/last-event.ts";
import type { Check, Workspace } from "../sdk/feature.ts";
import { stateOf } from "../store/state.ts";
import { registeredIn } from "./entries.ts";
import { hasManagedEntries, managedChecks } from "./managed.ts";
import { outputChecks } from "./output-checks.ts";
import { overruledChecks } from "./policy-report.ts";
import { isWrong, probe } from "./probe.ts";
import type { Target } from "./records.ts";
import { localTarget, planRegistration, registeredTargets, settingsText, targetOf } from "./registration.ts";

const runInit = "Run `tenterhook init`.";
const ok = (name: string, message: string): Check => ({ name, status: "ok", message });

async function checkRegistration(target: Target, workspace: Workspace): Promise<Check> {
  const { before, after } = await planRegistration(target, workspace);
  const fix = target.scope === "project" ? "Run `tenterhook init --project`." : runInit;
  if (isWindows && registeredIn(settingsText(target)).some(({ handler }) => wayOf(handler) !== "node"))
    return {
      name: "registered",
      status: "error",
      message: `The entries in ${target.file} do not work on Windows.`,
      fix,
    };
  if (before === after) return ok("registered", `Registered in ${target.file}.`);
  return {
    name: "registered",
    status: "warning",
    message: `The entries in ${target.file} are not those that the config needs.`,
    fix,
  };
}

async function checkRelay(target: Target, workspace: Workspace): Promise<Check> {
  const name = "relay";
  const until = pausedUntil(workspace.dirs);
  if (until)
    return {
      name,
      status: "warning",
      message: `Paused for another ${formatDuration(until - Date.now())}.`,
      fix: "Run `tenterhook resume`.",
    };
  const script = readText(relayFile(workspace.dirs));
  const inPlace = !script && target.scope === "project" && packageFor(target.root, workspace.env);
  if (!script && !inPlace)
    return {
      name,
      status: "error",
      message: `${relayFile(workspace.dirs)} is missing, so nothing is guarded.`,
      fix: runInit,
    };
  const wrong = (await probe(target, workspace)).find(isWrong);
  if (wrong)
    return {
      name,
      status: "error",
      message: `\`${wrong.command}\` should ${wrong.expected ?? "get an answer"}, but got: ${wrong.got}.`,
      fix: runInit,
    };
  if (inPlace) return ok(name, `The committed entries run ${inPlace}, and give the right verdicts.`);
  if (!script?.includes(buildId()))
    return {
      name,
      status: "warning",
      message: `The hooks run another build than this one, ${buildId()}.`,
      fix: runInit,
    };
  return ok(name, "The registered command runs and gives the right verdicts.");
}

async function checkDaemon({ env }: Workspace): Promise<Check> {
  const status = await ensureDaemon(env);
  if (status) return ok("daemon", `The daemon answers (pid ${status.pid}).`);
  const fix =
    "See `tenterhook daemon log`. Check that the state folder is writable and that loopback connections are allowed.";
  return {
    name: "daemon",
    status: "warning",
    message: "The daemon does not start, so each hook starts Node and is slower.",
    fix,
  };
}

const recentMs = 86_400_000;

/** The latest error of each of the last few sources that had one in the past day. */
function recentErrors({ dirs }: Workspace): Check[] {
  const errors = readLog(dirs).filter(({ level, at }) => level === "error" && Date.now() - at < recentMs);
  if (!errors.length) return [ok("errors", "The daemon's log holds no error from the last day.")];
  const latest = [...new Map(errors.map((entry) => [entry.source, entry])).values()].sort((a, b) => b.at - a.at);
  return latest.slice(0, 3).map(({ at, source, message }) => ({
    name: "errors",
    status: "warning",
    message: `${formatDuration(Date.now() - at)} ago, ${source}: ${clip(message.split("\n")[0] ?? "", 200)}`,
    fix: "`tenterhook daemon log --errors` shows them all.",
  }));
}

async function checkStore({ dirs }: Workspace): Promise<Check> {
  await stateOf(dirs, ["doctor"]).set("written", Date.now());
  return ok("store", `The database in ${dirs.state} is writable.`);
}

function checkFiring({ host }: Target, { dirs }: Workspace): Check {
  const last = lastEvent(dirs, host);
  if (last)
    return ok(
      "firing",
      `An event (${last.event}) last arrived from ${host} ${formatDuration(Date.now() - last.at)} ago.`,
    );
  return {
    name: "firing",
    status: "warning",
    message: `No event has arrived from ${host} yet.`,
    fix: "Start a session, then check again.",
  };
}

/** The settings files that hold our entries and that a host reads in this workspace. */
export function targetsInForce(workspace: Workspace): Target[] {
  const files = hosts.flatMap((host) =>
    (["user", "project"] as const).map((scope) => targetOf(host, scope, workspace).file),
  );
  return registeredTargets(workspace).filter(
    ({ file }) => files.includes(file) || file === localTarget(workspace).file,
  );
}

/** Checks Tenterhook's own installation, from the host's settings to the database. */
export async function ownChecks(workspace: Workspace): Promise<Check[]> {
  const targets = targetsInForce(workspace);
  const oneEach = targets.filter((target, index) => targets.findIndex(({ host }) => host === target.host) === index);
  const checks: Check[] =
    targets.length || hasManagedEntries()
      ? []
      : [{ name: "registered", status: "error", message: "Tenterhook is not registered with any host.", fix: runInit }];
  const add = async (name: string, check: () => Check | Check[] | Promise<Check | Check[]>): Promise<void> => {
    try {
      checks.push(...[await check()].flat());
    } catch (error) {
      checks.push({ name, status: "error", message: messageOf(error), fix: "Fix that, then check again." });
    }
  };
  for (const target of targets) await add("registered", () => checkRegistration(target, workspace));
  await add("managed", () => managedChecks(workspace));
  await add("policy", () => overruledChecks(workspace.policy));
  if (targets.length) await add("daemon", () => checkDaemon(workspace));
  for (const target of oneEach) await add("relay", () => checkRelay(target, workspace));
  for (const { host, scope, root } of targets) {
    await add("approved", async () => (await hostNamed(host).checkApproval?.(scope, workspace.env, root)) ?? []);
  }
  for (const target of oneEach) await add("firing", () => checkFiring(target, workspace));
  for (const target of oneEach) await add("outputs", () => outputChecks(target, workspace));
  await add("errors", () => recentErrors(workspace));
  await add("store", () => checkStore(workspace));
  for (const { name, health } of features) await add(name, () => health?.(workspace) ?? []);
  return checks;
}
