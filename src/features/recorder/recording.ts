import { createReadStream, readdirSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { createInterface } from "node:readline";
import { findProject, type Project } from "../../config/project.ts";
import type { Answer } from "../../contract/answers.ts";
import type { HookEvent } from "../../contract/events.ts";
import { type Outcome, strictest, type Verdict } from "../../contract/outcome.ts";
import { isEventName } from "../../contract/table.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { attempt, Failure } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { shortHash } from "../../lib/hash.ts";
import { isRecord } from "../../lib/text/text.ts";
import { buildEvent } from "../../sdk/builders.ts";

/** One line of a recording. */
export interface Recorded {
  at: number;
  host: string;
  verdict: Verdict | "pass";
  event: HookEvent;
}

/** The features that judge an event by itself. The others run checks, change files or wait for people. */
export const replayedFeatures = ["guard", "custom"];

export const replayedVerdict = ({ trace }: Outcome): Recorded["verdict"] =>
  strictest(
    trace
      .filter(({ hook }) => replayedFeatures.includes(hook))
      .flatMap(({ answers }) => answers.map((kind) => ({ kind }) as Answer)),
  ) ?? "pass";

export const recordingsDir = (dirs: Dirs, { key }: Project): string => join(dirs.state, "recordings", shortHash(key));

/** The file that is named, or else this project's newest recording. */
export function recordingFile(named: string | undefined, dirs: Dirs, project: Project): string {
  if (named && (!statOf(named) || statOf(named)?.isDirectory()))
    throw new Failure(`There is no recording at ${named}.`);
  if (named) return named;
  const folder = recordingsDir(dirs, project);
  const newest = attempt(() => readdirSync(folder).sort().at(-1));
  if (!newest) throw new Failure("This project has no recording. Start one with `tenterhook record`, or name a file.");
  return join(folder, newest);
}

/** A line may also be a bare event, which counts as having passed. */
export async function* readRecording(file: string): AsyncGenerator<Recorded & { line: number }> {
  let line = 0;
  for await (const text of createInterface({ input: createReadStream(file), crlfDelay: Number.POSITIVE_INFINITY })) {
    line++;
    if (!text.trim()) continue;
    const value: unknown = attempt(() => JSON.parse(text.trim()));
    const entry = isRecord(value) && "hook_event_name" in value ? { event: value } : value;
    if (!isRecord(entry) || !isRecord(entry.event) || !isEventName(entry.event.hook_event_name))
      throw new Failure(
        `${file}:${line}  This line is not a recorded event. A recording is UTF-8, with one JSON object a line.`,
      );
    yield { at: 0, host: "claude", verdict: "pass", ...entry, line } as unknown as Recorded & { line: number };
  }
}

/** An event from another checkout, or another machine, is moved into this one. */
export function relocated(event: HookEvent, project: Project): HookEvent {
  const { cwd = project.root } = event;
  if (statOf(cwd) && findProject(cwd).key === project.key) return buildEvent({ ...event, cwd } as never);
  const path = "tool_input" in event ? event.tool_input?.file_path : undefined;
  const within = typeof path === "string" && isAbsolute(path) ? relative(cwd, path) : "..";
  const moved = "tool_input" in event &&
    !within.startsWith("..") && { tool_input: { ...event.tool_input, file_path: join(project.root, within) } };
  return buildEvent({ ...event, ...moved, cwd: project.root } as never);
}
