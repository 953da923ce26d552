import { join } from "node:path";
import { stampOf } from "../../lib/fs/files.ts";
import { git } from "../../lib/git/git.ts";
import { memo } from "../../lib/memo.ts";
import { residentCache } from "../../lib/resident.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { derived } from "./derived.ts";
import { noteEnding } from "./note.ts";
import { folderOf, repositoryFolder } from "./places.ts";
import { readVault, type Vault } from "./vault.ts";

const committedIds = residentCache<Promise<Set<string>>>("memory.committed", 50);

async function committedInMain({ project, env }: Workspace): Promise<Set<string>> {
  const args = ["ls-tree", "-r", "-z", "--name-only", "HEAD:.tenterhook/memory"];
  // Git fails where no note is committed.
  const listing = await git(args, { cwd: project.key, env, timeoutMs: 2000 }).catch(() => "");
  return new Set(listing.split("\0").map((name) => name.replace(noteEnding, "")));
}

const joined = derived((_own: Vault) => derived((_main: Vault) => memo<Promise<Vault>>(1)));

/** The notes of this worktree, and those in the main checkout that are not committed, and so on no branch yet. */
export async function projectVault(workspace: Workspace, hurried: boolean): Promise<Vault> {
  const [folder, shared] = [folderOf("project", workspace), repositoryFolder(workspace)];
  const own = await readVault(folder, "project", hurried);
  if (folder === shared) return own;
  const main = await readVault(shared, "project", hurried);
  const stamp = ["index", "logs/HEAD"]
    .map((name) => stampOf(join(workspace.project.repo?.commonDir ?? "", name)))
    .join();
  return joined(own)(main)("", stamp, async () => {
    const here = new Set(own.notes.map(({ id }) => id));
    const others = main.notes.filter(({ id }) => !here.has(id));
    if (!others.length) return own;
    const committed = await committedIds(shared, stamp, () => committedInMain(workspace));
    return { ...own, notes: [...own.notes, ...others.filter(({ id }) => !committed.has(id))] };
  });
}
