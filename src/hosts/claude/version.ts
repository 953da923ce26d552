import type { Env } from "../../system/dirs.ts";
import { stampOf } from "../../system/files.ts";
import { memo } from "../../system/memo.ts";
import { findProgram } from "../../system/programs.ts";
import { run } from "../../system/run.ts";

const versions = memo<Promise<string | undefined>>();

/** The version of the Claude Code on the PATH. Undefined if there is none, or it does not say. */
export async function claudeVersion(env: Env): Promise<string | undefined> {
  const program = findProgram("claude", env);
  if (!program) return undefined;
  return versions(program, stampOf(program), async () => {
    const { stdout } = await run([program, "--version"], { cwd: "/", env, timeoutMs: 20_000 });
    return stdout.match(/\d+\.\d+\.\d+/)?.[0];
  });
}
