import { statOf } from "../../lib/fs/files.ts";
import { run } from "../../lib/process/run.ts";
import { isAsyncAnnouncement } from "../late.ts";
import type { CommandHandler, HandlerResult } from "../types.ts";
import type { Job } from "./job.ts";

const maxOutputBytes = 16 * 2 ** 20;

/** Watches stdout until its first line is whole. */
function firstLineWatcher(toBackground: () => void): (chunk: Uint8Array, stream: string) => void {
  let start: string | undefined = "";
  return (chunk, stream) => {
    if (stream !== "stdout" || start === undefined) return;
    start += Buffer.from(chunk).toString();
    const [line = "", rest] = start.trimStart().split("\n", 2);
    const announced = isAsyncAnnouncement(line);
    if (announced) toBackground();
    if (announced || rest !== undefined || start.length > 1000) start = undefined;
  };
}

export async function runCommand(handler: CommandHandler, job: Job, toBackground: () => void): Promise<HandlerResult> {
  const { event, source, projectDir, signal } = job;
  const { plugin } = source;
  const env = plugin ? { ...job.env, CLAUDE_PLUGIN_ROOT: plugin.root, CLAUDE_PLUGIN_DATA: plugin.data } : job.env;
  if (!plugin && handler.command.includes("{CLAUDE_PLUGIN_ROOT}") && !env.CLAUDE_PLUGIN_ROOT)
    throw new Error("The command uses CLAUDE_PLUGIN_ROOT, but the hook is not a plugin's.");
  const filled = (word: string): string =>
    word.replace(/\$\{(CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA))\}/g, (whole, name) => env[name] ?? whole);
  const { command, args, shell } = handler;
  const line =
    shell === "powershell" ? ["pwsh", "-NoProfile", "-NonInteractive", "-Command", filled(command)] : command;
  const { code, stdout, stderr, error } = await run(args ? [command, ...args].map(filled) : line, {
    cwd: event.cwd === projectDir || statOf(event.cwd) ? event.cwd : projectDir,
    env,
    stdin: `${JSON.stringify(event)}\n`,
    signal,
    timeoutMs: Number.POSITIVE_INFINITY,
    maxBytes: maxOutputBytes,
    onOutput: firstLineWatcher(toBackground),
  });
  return { code, stdout, stderr: error ? `Error occurred while executing hook command: ${error}` : stderr };
}
