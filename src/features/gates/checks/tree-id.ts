import { copyFile, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { git } from "../../../lib/git/git.ts";
import { gitIn, type Site } from "../gates.ts";

/** Of the list of uncommitted files: some thousands. Git would read every one of them again, at each run of a check. */
const maxListBytes = 2 ** 18;

/** The id that git would give the worktree once committed, for a receipt. Empty if it cannot say within two seconds. */
export async function gitTreeId(site: Site, commit?: string): Promise<string> {
  const { repo } = site.project;
  if (!repo) return "";
  const options = { ...gitIn(site), timeoutMs: 2000 };
  let scratch: string | undefined;
  try {
    if (commit) return (await git(["rev-parse", `${commit}^{tree}`], options)).trim();
    scratch = await mkdtemp(join(site.env.TMPDIR ?? tmpdir(), "tenterhook-tree-"));
    const gitEnv = { GIT_INDEX_FILE: join(scratch, "index"), GIT_OBJECT_DIRECTORY: join(scratch, "objects") };
    // With the repository's trees in reach, git writes only those of the folders that changed.
    await mkdir(join(scratch, "objects/info"), { recursive: true });
    await writeFile(join(scratch, "objects/info/alternates"), `${join(repo.commonDir, "objects")}\n`);
    await copyFile(join(repo.gitDir, "index"), gitEnv.GIT_INDEX_FILE).catch(() => {});
    const stdin = await git(["ls-files", "-z", "--modified", "--others", "--exclude-standard"], {
      ...options,
      maxBytes: maxListBytes,
    });
    // Only ids are computed: no content is stored, here or in the user's repository.
    const update = [
      "update-index",
      "--no-split-index",
      "--add",
      "--remove",
      "--replace",
      "--info-only",
      "-z",
      "--stdin",
    ];
    await git(update, { ...options, gitEnv, stdin });
    return (await git(["write-tree", "--missing-ok"], { ...options, gitEnv })).trim();
  } catch {
    return "";
  } finally {
    if (scratch) await rm(scratch, { recursive: true, force: true });
  }
}
