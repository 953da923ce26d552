import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { git } from "../lib/git/git.ts";
import type { Workspace } from "../sdk/feature.ts";

/** Keeps a personal file out of commits, without a change to the project's own `.gitignore`. */
export async function keepOutOfGit(path: string, { project: { repo, root }, env }: Workspace): Promise<void> {
  if (!repo || (await git(["check-ignore", "--no-index", path], { cwd: root, env, accept: [1] }))) return;
  const exclude = join(repo.commonDir, "info/exclude");
  mkdirSync(dirname(exclude), { recursive: true });
  appendFileSync(exclude, `\n/${path}\n`);
}
