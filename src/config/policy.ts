import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../lib/dirs.ts";
import { attempt, messageOf } from "../lib/errors.ts";
import { stampOf, writeAtomic } from "../lib/fs/files.ts";
import { shortHash } from "../lib/hash.ts";
import { residentCache } from "../lib/resident.ts";
import { buildId } from "../lib/self.ts";
import { readStored, type Stored } from "../store/json.ts";
import { mergeConfigs } from "./merge.ts";
import { type Project, projectFile } from "./project.ts";
import { configNames, type Pin, pinFile, readPin, readPolicyFile } from "./trust.ts";
import type { Config, ConfigProblem, Layer, Parse, Scope } from "./types.ts";

/** What is in force for one project. The same object is returned until a file behind it changes. */
export interface Policy {
  config: Config;
  /** What `config` was merged from, weakest first: the user's, the pinned ones, then what tightens in unpinned edits. */
  layers: Config[];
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
  layer: v.object({ all: v.looseObject({}), tightening: v.looseObject({}) }),
});

/** The last good version of each file is kept, parsed. With it, a hook's own process need not load the parsers. */
async function loadLayer(
  dirs: Dirs,
  parse: Parse,
  source: { file: string; scope: Scope; pinned?: string },
): Promise<Loaded> {
  const { file, scope, pinned } = source;
  const saved = (): string =>
    join(dirs.state, "last-good", `${shortHash(pinned === undefined ? file : `${file}\0pinned`)}.json`);
  try {
    const text = pinned ?? readPolicyFile(file);
    if (text === undefined) return { problems: [] };
    const last = readStored(storedLastGood, saved());
    if (last?.text === text && last.build === buildId()) return { layer: last.layer, problems: [] };
    const { layer, problems } = await parse(text, file, scope);
    if (problems) return { layer: last?.layer, problems };
    attempt(() => writeAtomic(saved(), JSON.stringify({ build: buildId(), text, layer } satisfies LastGood)));
    return { layer, problems: [] };
  } catch (error) {
    return {
      layer: readStored(storedLastGood, saved())?.layer,
      problems: [{ file, line: 1, column: 1, message: messageOf(error) }],
    };
  }
}

async function assemble(dirs: Dirs, project: Project, parse: Parse): Promise<Policy> {
  const pin = readPin(dirs, project);
  const user = await Promise.all(
    configNames.map((name) => loadLayer(dirs, parse, { file: join(dirs.config, name), scope: "user" })),
  );
  const files = await Promise.all(
    configNames.map(async (name) => {
      const file = projectFile(project, name);
      const pinned = pin?.files[name];
      const current = await loadLayer(dirs, parse, { file, scope: "project" });
      const trusted =
        pinned === undefined ? undefined : await loadLayer(dirs, parse, { file, scope: "project", pinned });
      const accepted = JSON.stringify(trusted?.layer?.all) === JSON.stringify(current.layer?.all);
      return { current, trusted, unpinned: accepted ? undefined : current.layer };
    }),
  );
  const layers = [
    ...user.map(({ layer }) => layer?.all),
    ...files.map(({ trusted }) => trusted?.layer?.all),
    ...files.map(({ unpinned }) => unpinned?.tightening),
  ].filter((layer) => layer !== undefined);
  return {
    config: mergeConfigs(layers),
    layers,
    pin,
    inert: files.some(({ unpinned }) => JSON.stringify(unpinned?.all) !== JSON.stringify(unpinned?.tightening)),
    problems: [...user, ...files.map(({ current }) => current)].flatMap(({ problems }) => problems),
  };
}

const policies = residentCache<Promise<Policy>>("config.policies");

/** Never rejects: a file that cannot be used is a problem, and its last good version stands in. */
export function loadPolicy(dirs: Dirs, project: Project, parse: Parse): Promise<Policy> {
  const files = configNames.flatMap((name) => [join(dirs.config, name), projectFile(project, name)]);
  const stamp = [...files, pinFile(dirs, project)].map(stampOf).join();
  return policies(`${dirs.config}\0${dirs.state}\0${project.root}`, stamp, () => assemble(dirs, project, parse));
}
