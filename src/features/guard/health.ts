import { oldestGit } from "../../lib/git/git.ts";
import { run } from "../../lib/process/run.ts";
import type { Check, Workspace } from "../../sdk/feature.ts";

/** Says so if git is too old to be asked safely. */
export async function checkGit({ env, dirs }: Workspace): Promise<Check[]> {
  const { stdout } = await run(["git", "--version"], { cwd: dirs.home, env, timeoutMs: 10_000 });
  const version = stdout.match(/\d+\.\d+/)?.[0];
  if (!version || version.localeCompare(oldestGit, "en", { numeric: true }) >= 0) return [];
  const message = `Git ${version} is older than ${oldestGit}, so the guard cannot tell what is committed, and asks instead.`;
  return [{ name: "git", status: "error", message, fix: "Upgrade git." }];
}
