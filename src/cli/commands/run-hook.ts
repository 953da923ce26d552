import { resolve } from "node:path";
import type { Command } from "commander";
import { readEvent } from "../../daemon/stdin.ts";
import { answerFrom, watchFrom } from "../../features/user-hooks/custom.ts";
import { hooksFeature } from "../../features/user-hooks/feature.ts";
import { libraryOf } from "../../features/user-hooks/library.ts";
import { fileSet } from "../../features/user-hooks/sets.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { answer } from "../../runtime/answer.ts";
import { describe } from "../command.ts";

async function runHook(name: string, { host }: { host: string }): Promise<void> {
  const file = resolve(name);
  if (!statOf(file)?.isFile()) throw new Failure(`There is no hook file at ${file}.`);
  const { env } = process;
  const library = libraryOf(fileSet(file, dirsOf(env)));
  const feature = hooksFeature(
    (context) => answerFrom(library, context, true),
    (context) => watchFrom(library, context, true),
  );
  const request = { route: host, body: await readEvent(() => process.stdin), env };
  const { text, watch } = await answer(request, { resident: false, features: [feature] });
  if (text) process.stdout.write(`${text}\n`);
  await watch?.();
}

export default (command: Command): Command =>
  describe(
    command,
    "Plumbing",
    "Run one hook file as a plain command hook: no init, trust or daemon",
    'tenterhook run-hook "$CLAUDE_PROJECT_DIR/tools/pnpm-only.ts"',
  )
    .argument("<file>", "a file that exports defineHook({ ... })")
    .option("--host <name>", "the host that sends the event", "claude")
    .action(runHook);
