// What Claude Code keeps of outputs apart from what the model read: the files of jobs, the logs of MCP servers, and its
// records of what hooks printed.

import { basename, dirname, join } from "node:path";
import { dirsOf, type Env } from "../../lib/dirs.ts";
import { listFolder, statOf } from "../../lib/fs/files.ts";
import type { SessionFiles } from "../../sdk/feature.ts";
import { type Edit, overwrite, overwriteRecords } from "../overwrite.ts";
import { sessionFolder } from "./transcript.ts";

const filesIn = (folder: string, name: RegExp): string[] =>
  listFolder(folder)
    .filter((each) => name.test(each))
    .map((each) => join(folder, each));

const changedSince = (time: number, files: string[]): string[] =>
  files.filter((file) => (statOf(file)?.mtimeMs ?? 0) >= time);

/** Those of a session's subagents that were written to since a time. */
export const subagentTranscripts = (transcript: string | undefined, since = 0): string[] =>
  transcript ? changedSince(since, filesIn(sessionFolder(transcript, "subagents"), /\.jsonl$/)) : [];

/** The host names a project's folders alike wherever it keeps them. */
const projectName = ({ transcript_path }: SessionFiles): string => basename(dirname(transcript_path ?? ""));

export async function editFiles(session: SessionFiles, env: Env, edit: Edit): Promise<void> {
  const own = process.getuid ? `claude-${process.getuid()}` : "claude";
  for (const temp of new Set([env.CLAUDE_CODE_TMPDIR, env.TMPDIR, env.TEMP, "/tmp"])) {
    const files = temp ? filesIn(join(temp, own, projectName(session), session.session_id, "tasks"), /\.output$/) : [];
    for (const file of files) await overwrite(file, edit);
  }
}

const hookRecord = /"subtype":"stop_hook_summary"|"attachment":\{"type":"hook_/;

export async function editRecords(session: SessionFiles, env: Env, edit: Edit): Promise<void> {
  const { home } = dirsOf(env);
  const caches = [
    join(env.XDG_CACHE_HOME ?? join(home, ".cache"), "claude-cli-nodejs"),
    join(home, "Library/Caches/claude-cli-nodejs"),
    join(env.LOCALAPPDATA ?? join(home, "AppData/Local"), "claude-cli-nodejs/Cache"),
  ];
  const began = statOf(session.transcript_path)?.birthtimeMs ?? 0;
  const logs = caches
    .flatMap((cache) => filesIn(join(cache, projectName(session)), /^mcp-logs-/))
    .flatMap((folder) => filesIn(folder, /\.jsonl$/));
  for (const log of changedSince(began, logs))
    await overwriteRecords(log, (line) => line.includes(session.session_id), edit);
  for (const transcript of [session.transcript_path, ...subagentTranscripts(session.transcript_path)])
    await overwriteRecords(transcript, (line) => hookRecord.test(line), edit);
}
