import { appendFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Argument, type Command } from "commander";
import { recordingsDir } from "../../features/recorder/recording.ts";
import { activeRecording, setRecording, startedRecording } from "../../features/recorder/switch.ts";
import { refreshRegistrations } from "../../install/registration.ts";
import { Failure } from "../../lib/errors.ts";
import { makePrivateDir } from "../../lib/fs/files.ts";
import { formatDuration } from "../../lib/text/duration.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { describe, durationArgument, jsonOption } from "../command.ts";
import { print, printJson, progress } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

interface Options {
  out?: string;
  for?: number;
  json?: boolean;
}

function start({ dirs, project }: Workspace, { out, for: ms = 3_600_000 }: Options): void {
  const active = activeRecording(dirs);
  if (active)
    throw new Failure(
      `${active.project} is being recorded to ${active.file}. End that with \`tenterhook record stop\`.`,
    );
  const file = out
    ? resolve(out)
    : join(recordingsDir(dirs, project), `${new Date().toISOString().replaceAll(":", "")}.jsonl`);
  makePrivateDir(dirname(file));
  appendFileSync(file, "", { mode: 0o600 });
  setRecording(dirs, { file, project: project.key, until: Date.now() + ms });
}

async function record(action: "start" | "stop" | "status", options: Options): Promise<void> {
  const workspace = await currentWorkspace();
  const { dirs } = workspace;
  const earlier = startedRecording(dirs);
  if (action === "start") start(workspace, options);
  if (action === "stop") setRecording(dirs, undefined);
  for (const file of action === "status" ? [] : await refreshRegistrations(workspace))
    progress(`Brought the entries in ${file} up to date.`);
  const active = activeRecording(dirs);
  if (options.json) return printJson({ recording: active !== undefined, ...(active ?? earlier) });
  if (!active)
    return print(earlier ? `The recording has ended. It is in ${earlier.file}.` : "Nothing is being recorded.");
  print(`Recording ${active.project} to ${active.file} for ${formatDuration(active.until - Date.now() + 500)}.`);
  print("It holds prompts, commands and edits, with secrets masked. `tenterhook record stop` ends it.");
}

export default (command: Command): Command =>
  describe(
    command,
    "Anyone's hooks",
    "Capture this project's events, with secrets masked, for replay and cost",
    "tenterhook record --for 30m",
    "tenterhook record stop",
  )
    .addArgument(new Argument("[action]").choices(["start", "stop", "status"]).default("start"))
    .option("--out <file>", "append to this file, not to a new one in the state folder")
    .option("--for <time>", "end by itself after this long (default: 1h)", durationArgument)
    .option(...jsonOption)
    .action(record);
