import type { Stats } from "node:fs";
import type { Node } from "jsonc-parser";
import type { EventName } from "../contract/events.ts";
import type { JsonPath } from "../engine/types.ts";
import type { HostFacts } from "../hosts/facts.ts";
import type { Env } from "../lib/dirs.ts";
import type { Facts, Invocation } from "./code/facts.ts";
import type { Language, Launch } from "./code/launch.ts";

/** A file to lint, and what is known of where it lies. */
export interface Target {
  file: string;
  dialect: HostFacts;
  scope: "managed" | "user" | "project" | "local" | "plugin" | "unknown";
  /** The project's folder. Unless the file is in place, it is a guess that serves only to find scripts. */
  root?: string;
  pluginRoot?: string;
  /** The file is where its host reads it, so what is not on this machine is really missing. */
  inPlace: boolean;
  /** The host owns the file, as it does an installed plugin's. */
  foreign?: boolean;
  /** What the host reads, where that is not the file's own text: a profile or a registry value, as JSON. */
  content?: { text: string };
}

export interface Text {
  file: string;
  text: string;
}

export interface TextPosition {
  in: Text;
  offset: number;
}

export interface HookFile extends Target, Text {
  /** Why there is no text. */
  unreadable?: string;
  encoding?: "UTF-16" | "not UTF-8";
  syntaxError?: { offset: number; cause: string };
  /** Absent where the file is too broken to say anything more of. */
  tree?: Node;
  value?: unknown;
  /** The keys under `hooks`. */
  events: Node[];
  /** The events that run each script, by its path. */
  eventsServed: Map<string | undefined, Set<string>>;
  /** The events that have an entry of Tenterhook's own. Those are not among `hooks`. */
  ownEvents: Set<string>;
  groups: Group[];
  hooks: Hook[];
}

/** A matcher and its handlers. A handler that lacks a group stands as its own. */
export interface Group {
  file: HookFile;
  /** The event as it is written, and the contract's name for it. */
  name: string;
  event?: EventName;
  node: Node;
  path: JsonPath;
  matcher?: string;
  hooks: Hook[];
}

export interface Hook extends Omit<Group, "hooks"> {
  group: Group;
  handler: Record<string, unknown>;
  kind: string;
  /** The string that holds its shell command. */
  commandNode?: Node;
  /** Its command first, then the code that this starts. */
  sources: Source[];
  scripts: Script[];
}

/** One piece of a hook's code. */
export interface Source extends Facts {
  text: string;
  language: Language;
  /** The script that it is in. Absent for what is written in the handler. */
  script?: Script;
  place(at: number): TextPosition;
  /** Its offsets are those of the file, so it can be edited. */
  editable: boolean;
  /** The host reads its stdout; its exit status is the hook's; it gets the event on stdin. */
  heard: boolean;
  decides: boolean;
  fed: boolean;
  /** How it was started. */
  launch?: Launch & { by: Invocation };
}

/** A file that a hook runs. */
export interface Script extends Launch {
  by: Invocation;
  from: Source;
  /** What its path starts from. */
  anchor: "project" | "plugin" | "home" | "absolute" | "relative" | "unknown";
  path?: string;
  /** The host would look at this very path. */
  certain: boolean;
  stats?: Stats;
  /** Absent for a file that is missing, binary or too large. */
  text?: string;
}

export interface Surroundings {
  env: Env;
  /** Whether a handler is Tenterhook's own. */
  isOwn(handler: unknown): boolean;
  /** Text to read in place of a file's. */
  edited?: ReadonlyMap<string, string>;
}
