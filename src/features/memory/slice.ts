import { realpathSync } from "node:fs";
import { attempt } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { git } from "../../lib/git/git.ts";
import { branchOf } from "../../lib/git/repo.ts";
import { logFailure } from "../../lib/log.ts";
import { findProgram } from "../../lib/process/programs.ts";
import { launcherFile, programPath } from "../../lib/self.ts";
import { clip, shellQuote } from "../../lib/text/text.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { notesOnPaths, projectPath } from "./by-path.ts";
import { type Claim, fit, withNewerRivals } from "./entries.ts";
import { handover } from "./handover.ts";
import type { Note } from "./note.ts";
import { notesIn } from "./notes.ts";
import { rank } from "./rank.ts";

const defaultBudget = 4000;
const halfLifeMs = 30 * 86_400_000;
const trunks = ["main", "master", "trunk", "develop"];

/** Our command as the agent's shell can run it. */
function commandFor({ env, dirs }: Workspace): string {
  if (findProgram("tenterhook", env)) return "tenterhook";
  const words = statOf(launcherFile(dirs)) ? [launcherFile(dirs)] : [process.execPath, programPath("cli.cjs", dirs)];
  return words.map(shellQuote).join(" ");
}

const howTo = (command: string): string =>
  `Save a lasting decision with \`${command} memory add "<text>"\`; find notes with \`${command} memory search "<words>"\`.`;

async function uncommitted({ project, env }: Workspace): Promise<string[]> {
  if (!project.repo) return [];
  const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules"];
  const listing = await git(["status", ...flags], { cwd: project.root, env, timeoutMs: 2000 }).catch(() => "");
  return listing.split("\0").flatMap((line) => (line && !line.startsWith(".tenterhook/", 3) ? line.slice(3) : []));
}

/** A pin outweighs all the rest together. Recency orders what nothing else tells apart. */
async function byImportance(notes: Note[], workspace: Workspace, handedOver: string[]): Promise<Note[]> {
  if (notes.length < 2) return notes;
  const { project, cwd } = workspace;
  const changed = [...(await uncommitted(workspace)).slice(0, 200), ...handedOver.slice(0, 50)];
  const onChanged = new Set(await notesOnPaths(notes, changed));
  const folder = projectPath(project.root, attempt(() => realpathSync.native(cwd)) ?? cwd);
  const onFolder = new Set(await notesOnPaths(notes, folder ? [folder] : []));
  const branch = [project.repo && branchOf(project.repo)].find((name) => !trunks.includes(name ?? ""));
  // `fix/retry-webhooks` says what the work is about.
  const { matches } = branch ? await rank(notes, branch.replace(/^\w+\//, ""), 5) : { matches: [] };
  const onTopic = new Set(matches.map(({ note }) => note));
  const now = Date.now();
  const importance = (note: Note): number =>
    Number(note.pinned) * 100 +
    Number(onChanged.has(note)) * 5 +
    Number(branch !== undefined && note.branch === branch) * 2 +
    Number(onFolder.has(note)) * 2 +
    Number(onTopic.has(note)) * 1.5 +
    Number(note.scope === "project") * 0.25 -
    // One about other files is given when they are touched.
    Number(note.paths.length > 0 && !onChanged.has(note) && !onFolder.has(note)) * 0.5 +
    0.5 ** (Math.max(0, now - note.at) / halfLifeMs);
  return notes
    .map((note) => ({ note, worth: importance(note) }))
    .sort((a, b) => b.worth - a.worth || b.note.at - a.note.at)
    .map(({ note }) => note);
}

export interface Slice {
  /** Empty where there is nothing to say. */
  text: string;
  /** The ids of the notes in it. */
  notes: string[];
  /** How many of the project's notes wait for `trust`. */
  untrusted: number;
}

export interface SliceOptions {
  budget?: number;
  session?: string;
  claim: Claim;
}

const heading = "Notes from earlier sessions, the most important first:";
const leftOut = (count: number): string => `(${count} more: search for them.)`;

/** What a session gets at its start. */
export async function sliceFor(workspace: Workspace, options: SliceOptions): Promise<Slice> {
  const { config, policy } = workspace;
  const { budget = config.memory?.budget ?? defaultBudget, session, claim } = options;
  if (config.memory?.inject === false) return { text: "", notes: [], untrusted: 0 };
  const { trusted, untrusted } = await notesIn(workspace);
  // Notes are files, and a broken database must not hold them back.
  const last =
    config.memory?.handover === false
      ? undefined
      : await handover(workspace, session).catch(logFailure(workspace.dirs, "memory"));

  const inUse = trusted.length || policy.pin || config.memory;
  const closing = [last && clip(last.line, Math.floor(budget / 4)), inUse && howTo(commandFor(workspace))].filter(
    Boolean,
  );
  const room = budget - [heading, leftOut(trusted.length), ...closing, ""].join("\n").length;
  const offers = (await byImportance(trusted, workspace, last?.files ?? [])).map((note) => ({ note }));
  const entries = await fit(withNewerRivals(offers, trusted), room, claim);
  const lines = [
    ...(entries.length ? [heading, ...entries.map(({ line }) => line)] : []),
    ...(entries.length && entries.length < trusted.length ? [leftOut(trusted.length - entries.length)] : []),
    ...closing,
  ];
  return { text: clip(lines.join("\n"), budget), notes: entries.map(({ note }) => note.id), untrusted };
}

/** A claim for a context that starts empty. */
export function freshContext(): Claim {
  const given = new Set<string>();
  return (passage) => given.size < given.add(passage).size;
}
