import type { Dirs } from "../lib/dirs.ts";
import { makePrivateDir } from "../lib/fs/files.ts";
import { isWindows } from "../lib/paths.ts";
import { windowsProgram } from "../lib/process/programs.ts";
import { run } from "../lib/process/run.ts";

const systemAccount = "S-1-5-18";

/**
 * Windows pays no heed to a mode: a folder takes its parent's access list, which outside a profile often lets every
 * user read. So our folders get a list of their own, with the user and the system, which all in them inherits.
 */
export async function restrictToOwner({ state, data }: Dirs): Promise<void> {
  if (!isWindows) return;
  const options = { cwd: "/", env: process.env, timeoutMs: 60_000 };
  const { stdout } = await run([windowsProgram("whoami.exe"), "/user", "/fo", "csv", "/nh"], options);
  const user = stdout.match(/S-1-[\d-]+/)?.[0];
  for (const folder of user ? [state, data] : []) {
    makePrivateDir(folder);
    const grants = [user, systemAccount].map((account) => `*${account}:(OI)(CI)F`);
    await run(
      [windowsProgram("icacls.exe"), folder.replaceAll("/", "\\"), "/inheritance:r", "/grant:r", ...grants],
      options,
    );
  }
}
