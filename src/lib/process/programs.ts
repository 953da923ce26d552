import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { Env } from "../dirs.ts";
import { normalEnv } from "../env.ts";
import { statOf } from "../fs/files.ts";
import { isWindows } from "../paths.ts";

/** The file that runs for this path. Windows adds an ending, and npm puts a script for `sh` beside each `.cmd`. */
export function programAt(path: string): string | undefined {
  const endings = isWindows && !/\.(exe|com|cmd|bat)$/i.test(path) ? [".exe", ".com", ".cmd", ".bat"] : [""];
  return endings
    .map((ending) => path + ending)
    .find((file) => {
      const stats = statOf(file);
      return stats?.isFile() && (isWindows || stats.mode & 0o111);
    });
}

/** The file that `name` runs on this environment's PATH. */
export function findProgram(name: string, env: Env): string | undefined {
  for (const entry of (normalEnv(env).PATH ?? "").split(delimiter)) {
    const folder = isWindows ? entry.replaceAll('"', "") : entry;
    const found = folder && programAt(join(folder, name));
    if (found) return found;
  }
  return undefined;
}

/** One of Windows's own programs, such as `cmd.exe`, whatever the session's PATH. */
export const windowsProgram = (name: string): string => join(process.env.SYSTEMROOT ?? "C:\\Windows", "System32", name);

/**
 * The POSIX shell. On Windows that is Git's, if there is one. Its installer puts only `Git\cmd` on the PATH, and the
 * `bash` on the PATH is usually WSL's, which runs in another system.
 */
export function posixShell(env: Env): string | undefined {
  if (!isWindows) return "/bin/sh";
  const named = normalEnv(env).CLAUDE_CODE_GIT_BASH_PATH;
  const git = findProgram("git", env);
  const besideGit = git ? ["../bin/sh", "../../bin/sh"].map((path) => join(dirname(git), path)) : [];
  const found = [...(named && isAbsolute(named) ? [named] : []), ...besideGit].map(programAt).find(Boolean);
  return found ?? findProgram("sh", env);
}
