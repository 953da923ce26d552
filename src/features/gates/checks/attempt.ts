import { join, relative } from "node:path";
import type { Env } from "../../../lib/dirs.ts";
import { statOf } from "../../../lib/fs/files.ts";
import { slashed } from "../../../lib/paths.ts";
import type { Runnable } from "../../../lib/process/run.ts";
import { inBatches } from "../../../lib/process/script.ts";
import { formatDuration } from "../../../lib/text/duration.ts";
import type { Overlay } from "../changes/change.ts";
import { foldersOf, packageFolders } from "../changes/dependencies.ts";
import type { Gate } from "../config.ts";
import { insideGate, type Subject, timeoutOf } from "../gates.ts";
import { type Output, outputOf, outputReader } from "../output/output.ts";
import type { GateStatus } from "../table.ts";
import { inCopy } from "./copy.ts";
import { underLimits } from "./limits.ts";
import { type Plan, takesFiles } from "./plan.ts";
import { reviewerCommand, reviewerEnv, reviewPrompt, verdictIn } from "./review.ts";
import { reporting, runnersOf, type Selection, selecting } from "./runners.ts";
import { movedCommand, searchPaths } from "./search-paths.ts";
import { supervised } from "./supervise.ts";

export interface Attempt {
  status: GateStatus;
  code: number | null;
  /** What became of the command, such as `exited with 1`. */
  ending: string;
  output: Output;
}

export interface AttemptOptions {
  /** Run in a scratch copy, with this laid over it. */
  overlay?: Overlay;
  only?: Selection;
}

const notRun = (status: GateStatus, ending: string): Attempt => ({ status, code: null, ending, output: outputOf("") });

export const missingFiles = (root: string, { requires = [] }: Gate): string[] =>
  requires.filter((path) => !statOf(join(root, path)));

/** A copy shares the user's installed packages, so no tool may install into them. */
const copyEnv: Env = {
  UV_NO_SYNC: "1",
  pnpm_config_verify_deps_before_run: "false",
  NX_DAEMON: "false",
  CARGO_TARGET_DIR: undefined,
};

function envFor(subject: Subject, { gate }: Plan, only: Selection | undefined): Env {
  const env: Record<string, string | undefined> = { ...subject.env };
  const runners = runnersOf(subject, gate);
  const additions = [reporting(runners), only ? selecting(subject, runners, only) : {}];
  for (const [name, value] of additions.flatMap(Object.entries))
    env[name] = [env[name], value].filter(Boolean).join(" ");
  return env;
}

/** One command line, or one for each batch of files. A name is never read as code or as an option. */
function commandsOf(subject: Subject, { gate, command = "", changes }: Plan, root: string): Runnable[] {
  const line = underLimits(subject, movedCommand(subject, command, root));
  if (!takesFiles(gate)) return [line];
  const files = changes.map(({ path }) => join(root, path)).filter(statOf);
  const names = files.map((file) => `./${slashed(relative(join(root, gate.dir ?? ""), file))}`);
  return changes.length && !names.length ? [] : inBatches(names).map((batch) => ({ line, files: batch }));
}

async function runCommands(
  subject: Subject,
  gate: Gate,
  commands: Runnable[],
  { cwd, env, input, root }: { cwd: string; env: Env; input?: string; root: string },
): Promise<Attempt> {
  const reader = outputReader(root === subject.project.root ? undefined : [root, subject.project.root]);
  const until = performance.now() + timeoutOf(gate);
  for (const command of commands) {
    const check = {
      command,
      cwd,
      input,
      env: { ...env, PWD: cwd, [insideGate]: gate.name },
      timeoutMs: until - performance.now(),
    };
    const { code, timedOut, error } = await supervised(check, subject, reader.add);
    subject.signal?.throwIfAborted();
    const ended = (status: GateStatus, ending: string): Attempt => ({ status, code, ending, output: reader.end() });
    if (timedOut) return ended("timeout", `timed out after ${formatDuration(timeoutOf(gate))}`);
    if (error || code === 126 || code === 127) return ended("error", `could not start (${error ?? `exit ${code}`})`);
    if (code !== 0) return ended("fail", code === null ? "was killed by a signal" : `exited with ${code}`);
  }
  return { status: "pass", code: 0, ending: "passed", output: reader.end() };
}

async function review(subject: Subject, { gate, changes }: Plan, root: string): Promise<Attempt> {
  if (!changes.length) return notRun("pass", "has no change to review");
  const command = reviewerCommand(subject.env, subject.session?.host);
  if (!command) return notRun("error", "could not start: no coding agent's command is on PATH");
  const input = await reviewPrompt(gate.review ?? "", changes);
  if (!input) return notRun("error", "could not start: the diff is over the limit of 400,000 characters");
  const ran = await runCommands(subject, gate, [command], { cwd: root, root, input, env: reviewerEnv(subject.env) });
  if (ran.status === "timeout") return ran;
  const verdict = ran.status === "pass" ? verdictIn(ran.output.text) : undefined;
  if (!verdict) return { ...ran, status: "error", ending: "got no verdict from the reviewer" };
  return verdict.ok
    ? ran
    : { status: "fail", code: 1, ending: "did not pass the review", output: outputOf(verdict.reason) };
}

async function attemptIn(subject: Subject, plan: Plan, root: string, only: Selection | undefined): Promise<Attempt> {
  const { gate } = plan;
  const missing = missingFiles(root, gate).join(", ");
  if (missing) return notRun("fail", `needs what does not exist: ${missing}`);
  if (gate.review) return review(subject, plan, root);
  if (!gate.run) return notRun("pass", "has its files");
  const cwd = join(root, gate.dir ?? "");
  if (!statOf(cwd)?.isDirectory())
    return notRun("error", `could not start: there is no folder ${join(subject.project.root, gate.dir ?? "")}`);
  const env = {
    ...envFor(subject, plan, only),
    ...(root !== subject.project.key && searchPaths(subject, gate, root)),
    ...(root !== subject.project.root && copyEnv),
  };
  return runCommands(subject, gate, commandsOf(subject, plan, root), { cwd, env, root });
}

/** A new worktree has nothing installed. A copy of it borrows the main checkout's packages. */
function lacksPackages({ project: { root, key } }: Subject, gate: Gate): boolean {
  return (
    root !== key &&
    Boolean(gate.run) &&
    packageFolders(key, foldersOf(gate)).some((folder) => !statOf(join(root, folder)))
  );
}

/** Runs a check once: in the worktree, or in a copy where the subject or the options call for one. */
export async function attemptCheck(
  subject: Subject,
  plan: Plan,
  { overlay, only }: AttemptOptions = {},
): Promise<Attempt> {
  const { branch, project } = subject;
  if (!overlay && !branch && !lacksPackages(subject, plan.gate)) return attemptIn(subject, plan, project.root, only);
  const copy = { slot: plan.gate.name, commit: branch?.commit, overlay };
  return inCopy(subject, copy, (root) => attemptIn(subject, plan, root, only)).catch((error: Error) => {
    subject.signal?.throwIfAborted();
    return notRun("error", `could not start: ${error.message}`);
  });
}

/**
 * Tries a failed check again. Where the runner allows, only what failed runs first, and if that fails again, so has the
 * check. A test that passes alone may still fail among the others, so only a whole run makes a pass.
 */
export async function retry(subject: Subject, plan: Plan, first: Attempt, overlay?: Overlay): Promise<Attempt> {
  const { failedFiles, tests } = first.output.report;
  const only = { files: failedFiles, names: tests.flatMap(({ name, result }) => (result === "failed" ? name : [])) };
  const narrows = Object.keys(selecting(subject, runnersOf(subject, plan.gate), only)).length > 0;
  if (narrows && (await attemptCheck(subject, plan, { overlay, only })).status !== "pass") return first;
  return attemptCheck(subject, plan, { overlay });
}
