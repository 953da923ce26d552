import { rmdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Policy } from "../config/policy.ts";
import { fieldSince } from "../contract/versions.ts";
import { localSettings } from "../hosts/claude/facts.ts";
import { claude } from "../hosts/claude/index.ts";
import type { Host, Subscription } from "../hosts/host.ts";
import { hostNamed, hosts } from "../hosts/index.ts";
import { wayOf } from "../hosts/own-entry.ts";
import type { SettingsScope } from "../hosts/paths.ts";
import type { Dirs } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { backUp, readUserFile, writeUserFile } from "../lib/fs/user-file.ts";
import { sha256, shortHash } from "../lib/hash.ts";
import type { Workspace } from "../sdk/feature.ts";
import { claudeIsOlder, knownToClaude } from "./claude-accepts.ts";
import { registeredIn, type SettingsText, withEntries } from "./entries.ts";
import { keepOutOfGit } from "./exclude.ts";
import { allRecords, readRecord, removeRecord, type Target, writeRecord } from "./records.ts";
import { handlersFor } from "./routes.ts";
import { withoutStatusLine, withStatusLine } from "./statusline.ts";
import { committedSubscriptions, personalSubscriptions, subscriptionsOf } from "./subscriptions.ts";

/** A settings file as it is and as it should be. Undefined text stands for no file. */
export interface Change {
  target: Target;
  before?: string;
  after?: string;
}

export function targetOf(host: Host, scope: SettingsScope, { env, project }: Workspace): Target {
  return { host: host.name, scope, file: host.settingsFile(scope, env, project.root), root: project.root };
}

export function settingsText({ host, file }: Target, text = readUserFile(file) ?? ""): SettingsText {
  const { emptySettings = text, comments } = hostNamed(host);
  return { file, text: text.trim() ? text : emptySettings, comments };
}

/** Every settings file that holds our entries: those that `init` wrote, and those that apply in this workspace. */
export function registeredTargets(workspace: Workspace): Target[] {
  const here = hosts.flatMap((host) => (["project", "user"] as const).map((scope) => targetOf(host, scope, workspace)));
  const byFile = new Map([...here, ...allRecords(workspace.dirs)].map((target) => [target.file, target]));
  const isRegistered = (target: Target): boolean =>
    holdsEntries(target) ?? readRecord(workspace.dirs, target.file) !== undefined;
  return [...byFile.values()].filter(isRegistered);
}

/** Claude Code's settings for one person in one project. They hold what the committed ones cannot. */
export function localTarget(workspace: Workspace): Target {
  const shared = targetOf(claude, "project", workspace);
  return { ...shared, file: join(dirname(shared.file), localSettings) };
}

const isLocal = ({ file }: Target): boolean => basename(file) === localSettings;

const holdsEntries = (target: Target): boolean | undefined =>
  attempt(() => registeredIn(settingsText(target)).length > 0);

async function wantedIn(target: Target, workspace: Workspace, planned: Policy[] = []): Promise<Subscription[]> {
  if (target.scope === "user") return subscriptionsOf(target, workspace, planned);
  if (!isLocal(target)) return committedSubscriptions(target, workspace, planned);
  const [inUsers, inProjects] = (["user", "project"] as const).map((scope) =>
    holdsEntries(targetOf(claude, scope, workspace)),
  );
  return inProjects && !inUsers ? personalSubscriptions(target, workspace) : [];
}

/** `planned` are policies to serve as well, which are not in force yet. */
export async function planRegistration(target: Target, workspace: Workspace, planned: Policy[] = []): Promise<Change> {
  const host = hostNamed(target.host);
  const needed = await wantedIn(target, workspace, planned);
  if (!needed.length) return planRemoval(target, workspace.dirs);
  const subscriptions = host.name === "claude" ? await knownToClaude(needed, workspace.env) : needed;
  const before = readUserFile(target.file);
  const settings = settingsText(target, before);
  const ways = registeredIn(settings).map(({ handler }) => wayOf(handler));
  const way = target.way ?? ways[0] ?? "relay";
  const viaMod = !subscriptions.some(({ event, hostHookOnly }) => event === "PreToolUse" && hostHookOnly);
  const lacksArgs = host.name === "claude" && way === "node" && (await claudeIsOlder(fieldSince.args, workspace.env));
  const entries = host.entries(
    subscriptions,
    handlersFor(host, target.scope, way, workspace.dirs, { viaMod, lacksArgs }),
  );
  const text = withEntries(settings, entries);
  if (!target.statusLine || host.name !== "claude") return { target, before, after: text };
  const inherited = target.scope === "project" ? settingsText(targetOf(host, "user", workspace)) : undefined;
  return { target, before, after: withStatusLine({ ...settings, text }, inherited) };
}

/** The bytes from before `init` if nothing else has changed the file since, and otherwise the file less our entries. */
function withoutOwnEntries(target: Target, current: string | undefined, dirs: Dirs): string | undefined {
  if (current === undefined) return undefined;
  const record = readRecord(dirs, target.file);
  if (record?.writtenHash === sha256(current)) return record.original;
  const settings = { ...settingsText(target, current), text: current };
  const rest = withEntries(
    target.host === "claude" ? { ...settings, text: withoutStatusLine(settings) } : settings,
    {},
  );
  return rest !== current && rest === hostNamed(target.host).emptySettings ? undefined : rest;
}

export function planRemoval(target: Target, dirs: Dirs): Change {
  const before = readUserFile(target.file);
  return { target, before, after: withoutOwnEntries(target, before, dirs) };
}

/** A project's backups go to the state folder, so that the repository stays clean. */
function backUpSettings({ target: { scope, file }, before, after }: Change, dirs: Dirs): string | undefined {
  if (before === undefined || before === after) return undefined;
  return backUp(scope === "user" ? file : join(dirs.state, "backups", `${shortHash(file)}-${basename(file)}`), before);
}

/** Resolves to the backup's path, if one was taken. */
export function register(change: Change, dirs: Dirs): string | undefined {
  const { target, before, after = "" } = change;
  const backup = backUpSettings(change, dirs);
  const { host, scope, file, root } = target;
  writeRecord(dirs, {
    host,
    scope,
    file,
    root,
    original: withoutOwnEntries(target, before, dirs),
    writtenHash: sha256(after),
  });
  // A user's settings can come to hold a token. A project's are shared.
  if (before !== after) writeUserFile(file, before, after, scope === "user" ? 0o600 : undefined);
  return backup;
}

export function unregister({ target: { file }, before, after }: Change, dirs: Dirs): void {
  if (after === undefined) {
    rmSync(file, { force: true });
    attempt(() => rmdirSync(dirname(file)));
  } else if (before !== after) writeUserFile(file, before, after);
  removeRecord(dirs, file);
}

/** Resolves to the file, if it changed. */
export async function refreshLocalEntries(workspace: Workspace): Promise<string[]> {
  const target = localTarget(workspace);
  // At home, the project's folder is the user's. A file that does not parse is for `doctor` to report.
  if (workspace.project.root === workspace.dirs.home || holdsEntries(target) === undefined) return [];
  const change = await planRegistration(target, workspace);
  if (change.before === change.after) return [];
  if (change.after === undefined) unregister(change, workspace.dirs);
  else {
    await keepOutOfGit(`.claude/${localSettings}`, workspace);
    register(change, workspace.dirs);
  }
  return [target.file];
}

/** Brings the registrations that serve this workspace up to date, and resolves to the files that changed. */
export async function refreshRegistrations(workspace: Workspace, only?: SettingsScope): Promise<string[]> {
  const changed: string[] = [];
  for (const target of registeredTargets(workspace)) {
    if (isLocal(target)) continue;
    if (target.scope === "project" && (only === "user" || target.root !== workspace.project.root)) continue;
    const change = await planRegistration(target, workspace);
    if (change.before === change.after) continue;
    register(change, workspace.dirs);
    changed.push(target.file);
  }
  return only === "user" ? changed : [...changed, ...(await refreshLocalEntries(workspace))];
}
