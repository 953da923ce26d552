type Git = (args: string[], stdin?: string) => Promise<string | undefined>;

const trunks = ["heads", "remotes/*"].flatMap((place) =>
  ["main", "master", "trunk", "develop"].map((name) => `refs/${place}/${name}`),
);
const plainDiff = ["--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"];
const maxCommits = "--max-count=2000";

/** Each changed file's new mode, content and name, from git's raw format. */
const versionsIn = (raw = ""): string[] =>
  [...raw.matchAll(/:\d+ (\d+) \w+ (\w+) \w+\0([^\0]+)\0/g)].map((parts) => parts.slice(1).join(" "));

async function isOnTrunk(branch: string, trunk: string, git: Git): Promise<boolean> {
  const base = (await git(["merge-base", trunk, branch]))?.trim();
  if (!base) return false;
  const raw = ["--raw", "-z", "--no-abbrev", ...plainDiff];
  const versions = versionsIn(await git(["diff", ...raw, base, branch, "--"]));
  // Commits that add up to no change may still hold work, and nothing shows that they were merged.
  if (!versions.length) return false;
  const paths =
    versions.length > 200 ? [] : versions.map((version) => `:(top,literal)${version.replace(/^\S+ \S+ /, "")}`);
  const log = (...options: string[]): Promise<string | undefined> =>
    git(["log", maxCommits, "--full-history", ...options, `${base}..${trunk}`, "--", ...paths]);
  const merged = new Set(versionsIn(await log("--format=", ...raw)));
  if (versions.every((version) => merged.has(version))) return true;

  // Where the trunk had changed the same files, only the changes are alike: as one commit, or one by one.
  const idsOf = async (patches: string | undefined): Promise<string[]> =>
    (patches ? await git(["patch-id", "--stable"], patches) : "")?.match(/^\w+/gm) ?? [];
  const patch = ["-p", "-U0", ...plainDiff];
  const [id] = await idsOf(await git(["diff", ...patch, base, branch, "--"]));
  if (id && (await idsOf(await log("--format=commit %H", ...patch))).includes(id)) return true;
  return /^(- \w+\n)+$/.test((await git(["cherry", trunk, branch])) ?? "");
}

/** Whether all that a branch changed has reached a main branch, or the current one, by a squash or a rebase. */
export async function isSquashed(name: string, deleted: readonly string[], git: Git): Promise<boolean> {
  const listed = (await git(["for-each-ref", "--format=%(objectname) %(refname)", ...trunks])) ?? "";
  const kept = [...listed.matchAll(/^(\w+) (.*)/gm)].filter(
    ([, , ref]) => !deleted.includes(ref?.replace("refs/heads/", "") ?? ""),
  );
  const head = (await git(["rev-parse", "HEAD", `refs/heads/${name}`]))?.split("\n") ?? [];
  // The line may be about to leave the branch that it deletes.
  const tips = new Set([...kept.map(([, id = ""]) => id), ...(head[0] && head[0] !== head[1] ? [head[0]] : [])]);
  for (const tip of tips) if (await isOnTrunk(`refs/heads/${name}`, tip, git)) return true;
  return false;
}
