import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../lib/dirs.ts";
import { attempt, Failure } from "../lib/errors.ts";
import { readText, statOf, writeAtomic } from "../lib/fs/files.ts";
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

const storedPin: Stored<Pin> = v.object({
  project: v.string(),
  at: v.number(),
  files: v.record(v.string(), v.string()),
  byInit: v.optional(v.object({ foundNotes: v.boolean() })),
});

/** Notes that came with a clone wait for `trust`, even where `init` has pinned its own config. */
export const trustsNotes = (pin: Pin | undefined): boolean => pin !== undefined && !pin.byInit?.foundNotes;

export function countNotes(project: Project): number {
  const names = attempt(() => readdirSync(projectFile(project, "memory"), { recursive: true, encoding: "utf8" })) ?? [];
  return names.filter((name) => /\.(md|markdown)$/i.test(name)).length;
}

const pinNames = residentCache<string>("config.pin-names");

export const pinFile = (dirs: Dirs, { key }: Pick<Project, "key">): string =>
  join(dirs.state, "trust", `${pinNames(key, "", () => shortHash(key))}.json`);

export const readPin = (dirs: Dirs, project: Project): Pin | undefined => readStored(storedPin, pinFile(dirs, project));

export function writePin(dirs: Dirs, project: Project, files: PolicyFiles, byInit?: Pin["byInit"]): void {
  const pin: Pin = { project: project.key, at: Date.now(), files, byInit };
  writeAtomic(pinFile(dirs, project), JSON.stringify(pin), { durable: true });
}

export const removePin = (dirs: Dirs, project: Project): void => rmSync(pinFile(dirs, project), { force: true });

/** The keys of the trusted projects that still exist. */
export function trustedProjects(dirs: Dirs): string[] {
  const folder = join(dirs.state, "trust");
  const pins = (attempt(() => readdirSync(folder)) ?? []).flatMap(
    (name) => readStored(storedPin, join(folder, name)) ?? [],
  );
  return pins.map(({ project }) => project).filter((key) => statOf(key));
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
export function changedSince(pin: Pin | undefined, files: PolicyFiles): string[] {
  const plain = (text: string | undefined): string | undefined => text?.replaceAll("\r\n", "\n");
  return Object.keys({ ...pin?.files, ...files }).filter((name) => plain(pin?.files[name]) !== plain(files[name]));
}
