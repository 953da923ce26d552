import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../lib/dirs.ts";
import { attempt, messageOf } from "../lib/errors.ts";
import { stampOf, writeAtomic } from "../lib/fs/files.ts";
import { shortHash } from "../lib/hash.ts";
import { residentCache } from "../lib/resident.ts";
import { buildId } from "../lib/self.ts";
import { readStored, type Stored } from "../store/json.ts";
import { type LayerSource, type PolicyLayer, resolveLayers } from "./layers.ts";
import { managedConfigFile, managedDir } from "./managed.ts";
import { mergeConfigs } from "./merge.ts";
import { type Project, projectFile } from "./project.ts";
import { configNames, type Pin, pinFile, readPin, readPolicyFile } from "./trust.ts";
import type { Config, ConfigProblem, Layer, Parse, Scope } from "./types.ts";

/** What is in force for one project. The same object is returned until a file behind it changes. */
export interface Policy {
  config: Config;
  /** What `config` was merged from, weakest first: the user's, the pinned ones, what tightens in unpinned edits, the managed. */
  layers: PolicyLayer[];
  /** On a machine with a managed layer: the policy of that layer alone, which no pause or pass lifts. */
  managed?: Policy;
  /** Absent until the person has trusted the project. */
  pin?: Pin;
  /** The project's config holds something that waits for `trust`. */
  inert: boolean;
  problems: ConfigProblem[];
}

interface Loaded {
  layer?: Layer;
  problems: ConfigProblem[];
}

interface LastGood {
  build: string;
  text: string;
  layer: Layer;
}

const storedLastGood: Stored<LastGood> = v.object({
  build: v.string(),
  text: v.string(),
  layer: v.object({
    all: v.looseObject({}),
    tightening: v.looseObject({}),
    safeguards: v.optional(v.record(v.string(), v.object({ heldBy: v.array(v.string()) }))),
  }),
});

interface ConfigFile {
  file: string;
  scope: Scope;
  /** The trusted text, to use in the place of the file's. */
  pinned?: string;
  /** Where its last good version is kept. */
  saved: string;
  mode?: number;
}

const ownFile = (dirs: Dirs, file: string, scope: Scope, pinned?: string): ConfigFile => ({
  file,
  scope,
  pinned,
  saved: join(dirs.state, "last-good", `${shortHash(pinned === undefined ? file : `${file}\0pinned`)}.json`),
});

/** Its last good version lies beside it, where only an administrator can write: a user could edit one in the state folder. */
const managedFile: ConfigFile = {
  file: managedConfigFile,
  scope: "user",
  saved: join(managedDir, "last-good.json"),
  mode: 0o644,
};

/** The last good version of each file is kept, parsed. With it, a hook's own process need not load the parsers. */
async function loadLayer(parse: Parse, { file, scope, pinned, saved, mode }: ConfigFile): Promise<Loaded> {
  try {
    const text = pinned ?? readPolicyFile(file);
    if (text === undefined) return { problems: [] };
    const last = readStored(storedLastGood, saved);
    if (last?.text === text && last.build === buildId()) return { layer: last.layer, problems: [] };
    const { layer, problems } = await parse(text, file, scope);
    if (problems) return { layer: last?.layer, problems };
    attempt(() => writeAtomic(saved, JSON.stringify({ build: buildId(), text, layer } satisfies LastGood), { mode }));
    return { layer, problems: [] };
  } catch (error) {
    return {
      layer: readStored(storedLastGood, saved)?.layer,
      problems: [{ file, line: 1, column: 1, message: messageOf(error) }],
    };
  }
}

function policyOf(sources: LayerSource[], problems: ConfigProblem[]): Policy {
  const layers = resolveLayers(sources);
  return { config: mergeConfigs(layers.map(({ config }) => config)), layers, inert: false, problems };
}

/** A managed file that cannot be used, and never could, still holds the defaults in place. */
async function loadManaged(parse: Parse): Promise<{ sources: LayerSource[]; problems: ConfigProblem[] }> {
  const { layer, problems } = await loadLayer(parse, managedFile);
  const inForce = layer ?? (problems.length ? { all: {}, tightening: {} } : undefined);
  return { sources: inForce ? [{ name: "managed", file: managedConfigFile, layer: inForce }] : [], problems };
}

async function assemble(dirs: Dirs, project: Project, parse: Parse): Promise<Policy> {
  const pin = readPin(dirs, project);
  const managed = await loadManaged(parse);
  const user = await Promise.all(
    configNames.map(async (name) => {
      const file = join(dirs.config, name);
      return { name: "user" as const, file, ...(await loadLayer(parse, ownFile(dirs, file, "user"))) };
    }),
  );
  const files = await Promise.all(
    configNames.map(async (fileName) => {
      const file = projectFile(project, fileName);
      const pinned = pin?.files[fileName];
      const { layer, problems } = await loadLayer(parse, ownFile(dirs, file, "project"));
      const trusted =
        pinned === undefined ? undefined : (await loadLayer(parse, ownFile(dirs, file, "project", pinned))).layer;
      const accepted = JSON.stringify(trusted?.all) === JSON.stringify(layer?.all);
      const name = fileName === "config.yaml" ? ("project" as const) : ("local" as const);
      return { name, file, problems, trusted, unpinned: accepted ? undefined : layer };
    }),
  );
  const sources = [
    ...user,
    ...files.map(({ name, file, trusted }) => ({ name, file, layer: trusted })),
    ...files.map(({ name, file, unpinned }) => ({ name, file, layer: unpinned, untrusted: true })),
  ].flatMap(({ layer, ...source }) => (layer ? [{ ...source, layer }] : []));
  const problems = [managed, ...user, ...files].flatMap((each) => each.problems);
  return {
    ...policyOf([...sources, ...managed.sources], problems),
    pin,
    managed: managed.sources.length ? policyOf(managed.sources, managed.problems) : undefined,
    inert: files.some(({ unpinned }) => JSON.stringify(unpinned?.all) !== JSON.stringify(unpinned?.tightening)),
  };
}

const policies = residentCache<Promise<Policy>>("config.policies");

/** Never rejects: a file that cannot be used is a problem, and its last good version stands in. */
export function loadPolicy(dirs: Dirs, project: Project, parse: Parse): Promise<Policy> {
  const files = configNames.flatMap((name) => [join(dirs.config, name), projectFile(project, name)]);
  // The branch has a say in which trusted version applies.
  const head = project.repo ? [join(project.repo.gitDir, "HEAD")] : [];
  const stamp = [...files, ...head, managedConfigFile, pinFile(dirs, project)].map(stampOf).join();
  return policies(`${dirs.config}\0${dirs.state}\0${project.root}`, stamp, () => assemble(dirs, project, parse));
}

/** The policy that a project's committed files give by themselves. */
export function projectOnly({ layers: all, pin, inert, problems }: Policy): Policy {
  const layers = all.filter(({ name }) => name === "project");
  return { config: mergeConfigs(layers.map(({ config }) => config)), layers, pin, inert, problems };
}

/** The policy of a project's config that is yet to be written. */
export async function plannedPolicy(file: string, text: string, parse: Parse): Promise<Policy> {
  const { layer, problems = [] } = await parse(text, file, "project");
  return policyOf(layer ? [{ name: "project", file, layer }] : [], problems);
}
