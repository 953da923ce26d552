import { lastHeld, markParkable, runFile } from "../features/approvals/parking.ts";
import type { HeldCall } from "../features/approvals/table.ts";
import { replaceHttpEntries } from "../install/follow.ts";
import { installRuntime } from "../install/runtime.ts";
import type { Env } from "../lib/dirs.ts";
import { attempt, Failure } from "../lib/errors.ts";
import { statOf, writeAtomic } from "../lib/fs/files.ts";
import { isWindows } from "../lib/paths.ts";
import { interrupt } from "../lib/process/launch.ts";
import { findProgram } from "../lib/process/programs.ts";
import { type RunResult, run } from "../lib/process/run.ts";
import { programPath } from "../lib/self.ts";
import type { Workspace } from "../sdk/feature.ts";
import { readHostFlags } from "./flags.ts";
import { type RunRecord, saveRecord, startedIn } from "./record.ts";
import { type Settings, settingsFor } from "./settings.ts";
import { followStream, type StreamSummary } from "./stream.ts";

const headless = ["-p", "--output-format", "stream-json", "--verbose"];

const interruptMs = 3000;

export function findHost(env: Env): string {
  const program = findProgram("claude", env);
  if (!program)
    throw new Failure("There is no `claude` on PATH. Install Claude Code, or add its folder to PATH: cron's is short.");
  return program;
}

function settingsFlag({ dirs }: Workspace, id: string, name: string, settings: Settings): string[] {
  writeAtomic(runFile(dirs, id, name), JSON.stringify(settings));
  return ["--settings", runFile(dirs, id, name)];
}

/**
 * A host whose hooks are off says nothing, and on a resume it just runs the parked call. So it is first started with
 * no prompt, which costs no model call, to see one hook of these very settings run.
 */
async function verifyHooks(id: string, workspace: Workspace, settings: Settings, signal: AbortSignal): Promise<void> {
  const { cwd, env } = workspace;
  const probe = [{ hooks: [{ type: "command", command: `echo hooks-run-${id}${isWindows ? "" : " >&2"}` }] }];
  const hooks = { ...settings.hooks, Setup: [], InstructionsLoaded: [], SessionStart: probe, SessionEnd: [] };
  const alone = ["--input-format", "stream-json", "--no-session-persistence", "--setting-sources", ""];
  const command = [
    findHost(env),
    ...headless,
    ...alone,
    ...settingsFlag(workspace, id, "probe.json", { ...settings, hooks }),
  ];
  const { stdout, stderr, code, error } = await run(command, { cwd, env, signal, timeoutMs: 120_000 });
  if (stdout.includes(`hooks-run-${id}`)) return;
  if (code !== 0) throw new Failure(`Claude Code did not start: ${error ?? (stderr.trim() || "it gave no reason")}`);
  throw new Failure(
    "Claude Code runs no hooks here, so nothing would be guarded or held. Look for a managed policy that forbids them, " +
      "CLAUDE_CODE_SIMPLE or CLAUDE_CODE_SAFE_MODE in the environment, or an invalid hook in --settings.",
  );
}

export interface HostRun {
  stream: StreamSummary;
  exit: RunResult;
}

export interface HostRunOptions {
  prompt: string;
  /** This is the session's start. */
  first: boolean;
  signal: AbortSignal;
  onHeld(held: HeldCall): void;
}

/** One host process: from the run's start or from where it was left, until it ends or parks. */
export async function runHost(record: RunRecord, workspace: Workspace, options: HostRunOptions): Promise<HostRun> {
  const { prompt, first, signal, onHeld } = options;
  const { id, session, cwd, costUsd } = record;
  const { dirs, env } = workspace;
  const given = readHostFlags(record.hostFlags, startedIn(record));
  if (!statOf(cwd)?.isDirectory()) throw new Failure(`There is no folder ${cwd}.`);
  installRuntime(dirs, env);
  await replaceHttpEntries(workspace);
  const settings = await settingsFor(id, workspace, given.settings);
  await verifyHooks(id, workspace, settings, signal);
  signal.throwIfAborted();

  // The host counts a limit from the start of its process.
  const budgetUsd = record.budgetUsd ?? given.budgetUsd;
  const command = [
    findHost(env),
    ...headless,
    "--include-partial-messages",
    ...settingsFlag(workspace, id, "settings.json", settings),
    ...["--plugin-dir", programPath("mod", dirs)],
    ...(first ? ["--session-id", session] : ["--resume", session]),
    ...(budgetUsd ? ["--max-budget-usd", Math.max(budgetUsd - costUsd, 1e-6).toFixed(6)] : []),
    ...given.args,
  ];
  const resumable = !given.args.includes("--no-session-persistence");
  const { stream, feed } = followStream((call) => resumable && markParkable(dirs, id, { call, cwd }));
  const looking = setInterval(() => {
    const held = lastHeld(dirs, id);
    if (held) onHeld(held);
  }, 500);
  // Only on an interrupt does the host say what it has spent.
  const overdue = new AbortController();
  let stopHost = (): void => {};
  const exit = await run(command, {
    cwd,
    env: { ...env, TENTERHOOK_RUN: id },
    stdin: prompt,
    signal: overdue.signal,
    timeoutMs: Number.POSITIVE_INFINITY,
    maxBytes: 2 ** 16,
    onStart(hostPid) {
      stopHost = () => {
        interrupt(hostPid);
        setTimeout(() => overdue.abort(), interruptMs).unref();
      };
      signal.addEventListener("abort", stopHost);
      attempt(() => saveRecord(dirs, { ...record, parkedOn: undefined, hostPid }));
    },
    onOutput: (chunk, stream) => stream === "stdout" && feed(chunk),
  });
  signal.removeEventListener("abort", stopHost);
  clearInterval(looking);
  return { stream, exit };
}
