import type { Env } from "../../lib/dirs.ts";
import { stampOf } from "../../lib/fs/files.ts";
import { git } from "../../lib/git/git.ts";
import type { Repo } from "../../lib/git/repo.ts";
import { pathWithin } from "../../lib/paths.ts";
import { residentCache } from "../../lib/resident.ts";
import { isTestPath } from "../../lib/secrets/paths.ts";

/** Two searches in a row must fit in the deadline of a filter. */
const timeoutMs = 8000;
const maxValues = 2000;

/** A kind of file that makes secrets up. */
interface Source {
  /** Wider than `has`, which has the last word. They only spare git the other files. */
  patterns: string[];
  has(path: string): boolean;
}

const sources: Record<"tests" | "docs", Source> = {
  tests: {
    patterns:
      "*test* *spec* *e2e* *regress* *cypress* *expected* *golden* *fixture* *mock* *snapshot* *cassette* t/ xt/ *.t".split(
        " ",
      ),
    has: isTestPath,
  },
  docs: {
    patterns: "*doc* *example* *sample* *tutorial* *readme* *.md *.mdx *.rst".split(" "),
    has: (path) =>
      /(^|[/._-])(docs?|documentation|examples?|samples?|tutorials?|readme)([/._-]|$)|\.(mdx?|rst|adoc)$/i.test(path),
  },
};

const answers = residentCache<Map<string, boolean>>("secrets.made-up", 100);

/** Undefined if git cannot say in time. */
async function grep(
  values: string[],
  source: Source,
  paths: string[],
  cwd: string,
  env: Env,
): Promise<string[] | undefined> {
  if (!values.length || !paths.length) return [];
  const args = ["grep", "-zIoF", "--no-color", "--no-line-number", "--no-column", "-f", "-", "HEAD", "--", ...paths];
  // On stdin, since any process can read another's arguments.
  const found = await git(args, { cwd, env, stdin: values.join("\n"), accept: [1], timeoutMs }).catch(() => undefined);
  if (found === undefined) return undefined;
  return [...found.matchAll(/^HEAD:([^\0]*)\0(.*)$/gm)].flatMap(([, path = "", value = ""]) =>
    source.has(path) ? value : [],
  );
}

/** Those of these values that such a file in the repository's HEAD holds. `likely` files are searched first, which is quick. */
export async function inCommitted(
  kind: keyof typeof sources,
  values: readonly string[],
  likely: readonly string[],
  repo: Repo,
  env: Env,
): Promise<Set<string>> {
  const source = sources[kind];
  const known = answers(`${kind} ${repo.root}`, stampOf(`${repo.gitDir}/logs/HEAD`), () => new Map());
  if (known.size > 10 * maxValues) known.clear();
  const unproven = [...new Set(values)].filter((value) => !known.get(value)).slice(0, maxValues);
  const named = likely
    .map((path) => pathWithin(repo.root, path) ?? "")
    .filter(source.has)
    .slice(0, 50)
    .map((path) => `:(literal)${path}`);
  for (const value of (await grep(unproven, source, named, repo.root, env)) ?? []) known.set(value, true);
  const open = unproven.filter((value) => !known.has(value));
  const pathspecs = source.patterns.map((pattern) => `:(icase)${pattern}`);
  const found = await grep(open, source, pathspecs, repo.root, env);
  // Without an answer the values are masked this time, and asked about again.
  if (found) for (const value of open) known.set(value, found.includes(value));
  return new Set(values.filter((value) => known.get(value)));
}
