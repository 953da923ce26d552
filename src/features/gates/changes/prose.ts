import { posix } from "node:path";
import { git } from "../../../lib/git/git.ts";
import { matcherOfGlobs } from "../../../lib/text/globs.ts";
import { analysisOf } from "../checks/runners.ts";
import type { Gate } from "../config.ts";
import { gitIn, type Site } from "../gates.ts";
import { isTestData } from "../weakening/check-files.ts";
import type { Change } from "./change.ts";

const prose = /\.(md|markdown|rst|adoc)$|(^|\/)(LICEN[CS]E|COPYING|NOTICE|AUTHORS|README|CHANGELOG|CHANGES)(\.txt)?$/i;
const note = /^\.tenterhook\/memory\//;

/** Tools that read prose without being given its name. */
const readsProse =
  /prettier|dprint|markdown|remark|vale\b|spell|typos|lychee|doctest|sphinx|mkdocs|mdbook|docusaurus|vitepress|astro|hugo|jekyll|eleventy|pre-commit|^deno$/i;

/** Manifests and lockfiles name a README without reading it. */
const notReaders = [
  "*.md",
  "*.rst",
  "*.adoc",
  "*package.json",
  "*.lock",
  "*lock.*",
  "*.toml",
  "*.cfg",
  "*ignore",
  ".git*",
];

/** Whether any code names one of these files, its folder, or files of its kind. */
async function isNamedInCode(site: Site, paths: string[]): Promise<boolean> {
  const words = paths.flatMap((path) => {
    const [ending, folder] = [posix.extname(path), posix.basename(posix.dirname(path))];
    const kind = ending ? [`*${ending}`, `"${ending}"`, `'${ending}'`, `\\${ending}`, `}${ending}`] : [];
    const place = folder === "." ? [] : [`"${folder}"`, `'${folder}'`, `/${folder}"`, `/${folder}'`, `${folder}/*`];
    return [posix.basename(path), ...kind, ...place];
  });
  const scope = site.project.repo ? "--untracked" : "--no-index";
  const others = [...notReaders, "*node_modules/*"].map((glob) => `:!${glob}`);
  const stdin = [...new Set(words)].join("\n");
  const found = git(["grep", scope, "-IlF", "-f", "-", "--", ".", ...others], { ...gitIn(site), stdin, accept: [1] });
  return (await found.catch(() => "unknown")) !== "";
}

/** Those of the paths that can change what a gate says. Without `paths`, that is all but notes and prose that nothing reads. */
export async function bearingOn(site: Site, gate: Gate, paths: string[]): Promise<string[]> {
  const matching = paths.filter(matcherOfGlobs(gate.paths ?? []));
  if (gate.paths?.some((glob) => !glob.startsWith("!") && (prose.test(glob) || /docs?\b/.test(glob)))) return matching;
  const files = matching.filter((path) => !note.test(path));
  const texts = new Set(files.filter((path) => prose.test(path) && !isTestData(path)));
  if (!texts.size || !gate.run || gate.requires) return files;
  const words = analysisOf(site, gate).commands.flatMap(({ program, args }) => [program, ...args]);
  const read = words.some((word) => /\.(md|rst|adoc)\b/.test(word) || (readsProse.test(word) && !word.includes(" ")));
  return read || (await isNamedInCode(site, [...texts])) ? files : files.filter((path) => !texts.has(path));
}

export async function bearingChanges(site: Site, gate: Gate, changes: Change[]): Promise<Change[]> {
  const paths = new Set(
    await bearingOn(
      site,
      gate,
      changes.map(({ path }) => path),
    ),
  );
  return changes.filter(({ path }) => paths.has(path));
}
