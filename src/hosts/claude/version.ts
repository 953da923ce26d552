import type { Env } from "../../lib/dirs.ts";
import { stampOf } from "../../lib/fs/files.ts";
import { findProgram } from "../../lib/process/programs.ts";
import { run } from "../../lib/process/run.ts";
import { residentCache } from "../../lib/resident.ts";

const versions = residentCache<Promise<string | undefined>>("claude.versions");

/** The version of the Claude Code on the PATH. Undefined if there is none, or it does not say. */
export async function claudeVersion(env: Env): Promise<string | undefined> {
  const program = findProgram("claude", env);
  if (!program) return undefined;
  return versions(program, stampOf(program), async () => {
    const { stdout } = await run([program, "--version"], { cwd: "/", env, timeoutMs: 20_000 });
    return stdout.match(/\d+\.\d+\.\d+/)?.[0];
  });
}
