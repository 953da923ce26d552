import { writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { attempt, Failure } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { readUserFile } from "../../lib/fs/user-file.ts";
import { findProgram } from "../../lib/process/programs.ts";
import { type RunOptions, run } from "../../lib/process/run.ts";
import { failureOf } from "../../lib/process/script.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { foldersAbove, type Setup } from "./detect.ts";
import { formatWithPrettier } from "./prettier.ts";

/** The tool cannot run here, which only the person can change. */
export class Unavailable extends Failure {}

export interface EditedFile {
  /** With symlinks resolved. */
  file: string;
  /** The top of its worktree. */
  root: string;
  /** From there. */
  path: string;
}

type FormatContext = Workspace & { signal: AbortSignal };

/** These load plugins or a toolchain that the project names, wherever they are installed. */
const runsProjectCode = ["prettier", "oxfmt", "dprint", "rustfmt"];

const isTrusted = ({ policy: { pin } }: FormatContext): boolean => pin !== undefined && !pin.byInit;

export const limitsOf = ({ env, signal, config }: FormatContext): Omit<RunOptions, "cwd"> & { timeoutMs: number } => ({
  env,
  signal,
  timeoutMs: config.format?.timeout ?? 30_000,
});

/** A fresh worktree has nothing installed, and then uses what the main checkout has. */
const installRootsOf = ({ file, root }: EditedFile, { project }: FormatContext): string[] => [
  ...foldersAbove(file, root),
  project.key,
];

function locate({ program, config }: Setup, edited: EditedFile, where: FormatContext): string {
  const own = installRootsOf(edited, where).flatMap((home) =>
    ["node_modules/.bin", ".venv/bin", "venv/bin"].map((folder) => join(home, folder)),
  );
  const ownCopy = findProgram(program, { PATH: own.join(delimiter) });
  if (!isTrusted(where) && (ownCopy || runsProjectCode.includes(program))) {
    throw new Unavailable(`${program} runs this project's code, so it waits for \`tenterhook trust\`.`);
  }
  const found = ownCopy ?? findProgram(program, where.env);
  if (!found) throw new Unavailable(`${config} sets up ${program}, which is not installed.`);
  return found;
}

/** Passes a file's text through `change`, and writes it back unless something else wrote to it meanwhile. */
async function rewrite(file: string, change: (text: string) => Promise<string>): Promise<void> {
  const before = attempt(() => readUserFile(file));
  if (!before) return;
  const after = await change(before);
  // In place, as the formatters themselves write: the file keeps its owner and its links.
  if (after && after !== before && readUserFile(file) === before) writeFileSync(file, after);
}

async function output(command: string[], options: RunOptions): Promise<string> {
  const result = await run(command, { maxBytes: 2 ** 26, ...options });
  const failure = failureOf(result, 1000);
  if (failure) throw new Failure(`it ${failure}`);
  return result.stdout;
}

/** Runs a tool that was detected on files that share its setup. */
export async function apply(
  setup: Setup,
  files: readonly [EditedFile, ...EditedFile[]],
  where: FormatContext,
): Promise<void> {
  const [edited] = files;
  const { file, root } = edited;
  const limits = limitsOf(where);
  const folder = installRootsOf(edited, where)
    .map((home) => join(home, "node_modules/prettier"))
    .find((candidate) => setup.program === "prettier" && statOf(join(candidate, "package.json")));
  if (folder && isTrusted(where)) {
    const ignoreFiles = foldersAbove(file, root)
      .flatMap((above) => [join(above, ".prettierignore"), join(above, ".gitignore")])
      .filter(statOf);
    const installation = { folder, config: setup.config, dirs: where.dirs, env: where.env };
    return rewrite(file, (text) => formatWithPrettier(installation, { file, text, ignoreFiles }, limits.timeoutMs));
  }
  const command = [locate(setup, edited, where), ...setup.args];
  // Given a name, rustfmt also rewrites every module that the file declares.
  if (setup.program === "rustfmt")
    return rewrite(file, (stdin) => output(command, { ...limits, cwd: dirname(file), stdin }));
  await output([...command, ...files.map((each) => each.file)], { ...limits, cwd: dirname(setup.config) });
}
