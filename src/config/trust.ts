import { readdirSync, rmSync } from "node:fs";
import { join, normalize } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../lib/dirs.ts";
import { attempt, Failure } from "../lib/errors.ts";
import { listFolder, readText, statOf, writeAtomic } from "../lib/fs/files.ts";
import { branchOf } from "../lib/git/repo.ts";
import { shortHash } from "../lib/hash.ts";
import { residentCache } from "../lib/resident.ts";
import { readStored, type Stored } from "../store/json.ts";
import { type Project, projectFile } from "./project.ts";

export const configNames = ["config.yaml", "config.local.yaml"] as const;
const maxFileBytes = 4 * 2 ** 20;

/** The text of a project's config and hook files, by path under `.tenterhook`. */
export type PolicyFiles = Record<string, string>;

/** What the person accepted with `trust`. */
export interface Pin {
  /** The project's key. */
  project: string;
  at: number;
  files: PolicyFiles;
  /** Only `init` pinned it, for the config that it wrote. The person has accepted nothing else in the project. */
  byInit?: { foundNotes: boolean };
}

/** One accepted version, with the worktrees and branches on which it is the last that was accepted. */
interface Version extends Omit<Pin, "project"> {
  worktrees?: string[];
  branches?: string[];
}

/** A project's file in the trust folder: the newest version, and those before it, newest first. */
interface Accepted extends Version {
  project: string;
  earlier?: Version[];
}

const version = {
  at: v.number(),
  files: v.record(v.string(), v.string()),
  byInit: v.optional(v.object({ foundNotes: v.boolean() })),
  worktrees: v.optional(v.array(v.string())),
  branches: v.optional(v.array(v.string())),
};

const storedAccepted: Stored<Accepted> = v.object({
  ...version,
  project: v.string(),
  earlier: v.optional(v.array(v.object(version))),
});

/** Notes that came with a clone wait for `trust`, even where `init` has pinned its own config. */
export const trustsNotes = (pin: Pin | undefined): boolean => pin !== undefined && !pin.byInit?.foundNotes;

export function countNotes(project: Project): number {
  const names = attempt(() => readdirSync(projectFile(project, "memory"), { recursive: true, encoding: "utf8" })) ?? [];
  return names.filter((name) => /\.(md|markdown)$/i.test(name)).length;
}

const pinNames = residentCache<string>("config.pin-names");

export const pinFile = (dirs: Dirs, { key }: Pick<Project, "key">): string =>
  join(dirs.state, "trust", `${pinNames(key, "", () => shortHash(normalize(key)))}.json`);

function versionsIn(file: string): (Version & Pin)[] {
  const accepted = readStored(storedAccepted, file);
  if (!accepted) return [];
  const { earlier = [], ...newest } = accepted;
  // A version that names no worktree at all was accepted for the whole repository.
  return [newest, ...earlier].map((each) => ({ worktrees: [newest.project], ...each, project: newest.project }));
}

const localName = "config.local.yaml";
const sharedPart = ({ [localName]: _, ...shared }: PolicyFiles): PolicyFiles => shared;

/**
 * The accepted version that applies in this worktree. A branch keeps the one last accepted on it, so that putting an
 * older file back lifts nothing. Only the main checkout's version, merged in, takes its place unasked.
 */
function versionFor(project: Project, versions: (Version & Pin)[], files: PolicyFiles): Pin | undefined {
  const branch = project.repo && branchOf(project.repo);
  const shared = sharedPart(files);
  // Deleting every file must not bring back a version from before there was a config.
  const candidates = Object.keys(shared).length ? versions : [];
  const same = candidates.filter((each) => !changedSince({ files: sharedPart(each.files) }, shared).length);
  const lastIn = (root: string, among = versions) => among.find(({ worktrees }) => worktrees?.includes(root));
  return (
    (project.root === project.key ? undefined : lastIn(project.key, same)) ??
    versions.find(({ branches }) => branch && branches?.includes(branch)) ??
    same[0] ??
    lastIn(project.root) ??
    lastIn(project.key) ??
    versions[0]
  );
}

export function readPin(dirs: Dirs, project: Project): Pin | undefined {
  const versions = versionsIn(pinFile(dirs, project));
  const [newest] = versions;
  if (!newest || versions.length === 1) return newest;
  const files = attempt(() => policyFilesOf(project)) ?? {};
  const chosen = versionFor(project, versions, files) ?? newest;
  // The local file is on no branch, and worktrees share it.
  const local = newest.files[localName];
  const pinned =
    local === files[localName] ? { ...sharedPart(chosen.files), ...(local && { [localName]: local }) } : chosen.files;
  return { ...chosen, files: pinned, byInit: newest.byInit };
}

/** Accepts these files for this worktree and its branch. Every version accepted before is remembered. */
export function writePin(dirs: Dirs, project: Project, files: PolicyFiles, byInit?: Pin["byInit"]): void {
  const branch = project.repo && branchOf(project.repo);
  const others = versionsIn(pinFile(dirs, project)).map(({ at, files: accepted, worktrees = [], branches = [] }) => ({
    at,
    files: accepted,
    worktrees: worktrees.filter((root) => root !== project.root && statOf(root)),
    branches: branches.filter((name) => name !== branch),
  }));
  const same = others.find((each) => !changedSince(each, files).length);
  const accepted: Accepted = {
    project: project.key,
    at: Date.now(),
    files,
    byInit,
    worktrees: [project.root, ...(same?.worktrees ?? [])],
    branches: [...(branch ? [branch] : []), ...(same?.branches ?? [])],
    earlier: others.filter((each) => each !== same),
  };
  writeAtomic(pinFile(dirs, project), JSON.stringify(accepted), { durable: true });
}

export const removePin = (dirs: Dirs, project: Project): void => rmSync(pinFile(dirs, project), { force: true });

/** The tops of the trusted projects that still exist, and of their worktrees in which a version was accepted. */
export function trustedProjects(dirs: Dirs): string[] {
  const folder = join(dirs.state, "trust");
  const versions = listFolder(folder).flatMap((name) => versionsIn(join(folder, name)));
  const roots = versions.flatMap(({ project, worktrees = [] }) => [project, ...worktrees]);
  return [...new Set(roots)].filter((root) => statOf(root));
}

/** Reads only a regular file of bounded size: a clone can hold a link to a device, or a huge file. */
export function readPolicyFile(path: string): string | undefined {
  const stats = statOf(path);
  if (stats && !stats.isFile()) throw new Failure(`${path} is not a regular file.`);
  if (stats && stats.size > maxFileBytes) throw new Failure(`${path} is over the limit of 4 MiB.`);
  return readText(path);
}

/** Everything in the project that `trust` would pin, as it stands now. */
export function policyFilesOf(project: Project): PolicyFiles {
  const hooks = projectFile(project, "hooks");
  const scripts = (attempt(() => readdirSync(hooks, { recursive: true, encoding: "utf8" })) ?? [])
    .map((name) => name.replaceAll("\\", "/"))
    .filter((name) => /\.([cm]?[jt]s|json)$/i.test(name) && !name.includes("node_modules/"))
    .sort();
  const paths = [
    ...configNames.map((name) => [name, projectFile(project, name)] as const),
    ...scripts.map((name) => [`hooks/${name}`, join(hooks, name)] as const),
  ];
  return Object.fromEntries(
    paths.flatMap(([name, path]) => {
      const text = readPolicyFile(path);
      return text === undefined ? [] : [[name, text]];
    }),
  );
}

/** The files that differ from the pinned ones, in more than their line endings. */
export function changedSince(pin: Pick<Pin, "files"> | undefined, files: PolicyFiles): string[] {
  const plain = (text: string | undefined): string | undefined => text?.replaceAll("\r\n", "\n");
  return Object.keys({ ...pin?.files, ...files }).filter((name) => plain(pin?.files[name]) !== plain(files[name]));
}
