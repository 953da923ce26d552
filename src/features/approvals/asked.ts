import { renameSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Dirs } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { listFolder, statOf, writeAtomic } from "../../lib/fs/files.ts";
import { shortHash } from "../../lib/hash.ts";
import { resident } from "../../lib/resident.ts";
import { isRecord } from "../../lib/text/text.ts";
import type { Call } from "../../sdk/call.ts";
import { readStored, type Stored, word } from "../../store/json.ts";
import type { CallDescription } from "./table.ts";

// A file for each call whose record waits for the call's end. Every call's end has to look for one, and a stat is all
// that it can afford.

export interface AskedCall {
  /** Its `callKey`. */
  key: string;
  agent: string;
  at: number;
  call: CallDescription;
  /** Who settles it: the host with its prompt, an answer to a hold, or an earlier `tenterhook allow`. */
  by: "prompt" | "hold" | "allow";
  /** The host has put it to a person. */
  shown: boolean;
  /** When the host last prompted for another call, so that a refusal at the terminal may be of that one. */
  followedAt?: number;
  /** The host reports the end of each call that runs, so a call with no end did not. */
  endsReported: boolean;
  /** Set if the host's process could be seen, which in a container it cannot. */
  process?: { pid: number; birth?: string; presence: string };
  /** Set once a hold's approval was spent on it. */
  approved?: { by: string; at: number };
}

const storedAsked: Stored<AskedCall> = v.object({
  key: v.string(),
  agent: v.string(),
  at: v.number(),
  call: v.custom<CallDescription>((call) => isRecord(call) && typeof call.id === "string" && isRecord(call.facts)),
  by: word<AskedCall["by"]>(),
  shown: v.boolean(),
  followedAt: v.optional(v.number()),
  endsReported: v.boolean(),
  process: v.optional(v.object({ pid: v.number(), birth: v.optional(v.string()), presence: v.string() })),
  approved: v.optional(v.object({ by: v.string(), at: v.number() })),
});

export const askedDir = (dirs: Dirs): string => join(dirs.state, "asked");

export const folderOf = (dirs: Dirs, session: string): string =>
  join(askedDir(dirs), encodeURIComponent(session).slice(0, 200).replace(/[.*]/g, "_"));

const fileOf = (dirs: Dirs, session: string, key: string): string => join(folderOf(dirs, session), shortHash(key));

const openFile = (dirs: Dirs, { call, key }: AskedCall): string => `${fileOf(dirs, call.session, key)}.open`;

export const anyAsked = (dirs: Dirs, session: string): boolean => statOf(folderOf(dirs, session)) !== undefined;

export const saveAsked = (dirs: Dirs, asked: AskedCall): void =>
  writeAtomic(openFile(dirs, asked), JSON.stringify(asked));

export const isOpen = (dirs: Dirs, asked: AskedCall): boolean => statOf(openFile(dirs, asked)) !== undefined;

/** The call with this key. A retired one counts only if it has an id, which tells it from a later call like it. */
export function readAsked(dirs: Dirs, session: string, key: string): AskedCall | undefined {
  const file = fileOf(dirs, session, key);
  const found = [`${file}.open`, `${file}.retired`].find(statOf);
  const asked = found ? readStored(storedAsked, found) : undefined;
  return asked?.call.call || found?.endsWith(".open") ? asked : undefined;
}

/** Those of a session's folder, oldest first. */
export const askedIn = (folder: string, stage: "open" | "retired" = "open"): AskedCall[] =>
  listFolder(folder)
    .flatMap((name) => (name.endsWith(stage) && readStored(storedAsked, join(folder, name))) || [])
    .sort((a, b) => a.at - b.at);

/** For a call that is over, or is taken to be. Its end, or its prompt's event, may still come. */
export function retireAsked(dirs: Dirs, asked: AskedCall): void {
  const file = openFile(dirs, asked);
  attempt(() => renameSync(file, file.replace(/open$/, "retired")));
}

/** What features tell each other of a call while its event goes through them. */
export interface RecordNote {
  /** The record's id. */
  id?: string;
  /** The call is in the decision log already, or will be when it is answered. */
  logged?: boolean;
  /** The call stays held for a run that can be picked up, so its refusal here does not close the record. */
  staysHeld?: boolean;
  /** What the guard would have stopped it for, had `tenterhook allow` not let it through. */
  pass?: { reason: string; rule: string };
}

const notes = resident("approvals.record-notes", () => new WeakMap<Call, RecordNote>());

export const recordOf = (call: Call): RecordNote | undefined => notes().get(call);

export const noteRecord = (call: Call, note: RecordNote): void =>
  void notes().set(call, { ...recordOf(call), ...note });

export const notePass = (call: Call, reason: string, rule: string): void =>
  noteRecord(call, { pass: { reason, rule } });
