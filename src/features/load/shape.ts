import { join } from "node:path";
import type { EventName } from "../../contract/events.ts";
import type { Outcome } from "../../contract/outcome.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { readText, stampOf, writeAtomic } from "../../lib/fs/files.ts";
import { randomHex, shortHash } from "../../lib/hash.ts";
import { residentCache } from "../../lib/resident.ts";
import type { Call } from "../../sdk/call.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { observedDir } from "../../store/journal.ts";
import { fromPerson } from "../messages/api.ts";

/** All that is kept of an event. */
export interface Shape {
  at: number;
  host: string;
  session: string;
  /** `command` and `edit` are about to run, `ran` and `edited` did. `assent` is a prompt such as "yes". */
  kind: "prompt" | "assent" | "command" | "ran" | "edit" | "edited" | "failure" | "refusal" | "interrupt" | "stop";
  /** A prompt's length, or a call's milliseconds. */
  size: number;
  /** A salted hash of an edited path or a failed command. */
  hash: string;
}

export type NewShape = Pick<Shape, "kind"> & Partial<Pick<Shape, "size" | "hash">>;

const salts = residentCache<string>("load.salts", 4);

function salted(dirs: Dirs, text: string): string {
  const file = join(observedDir(dirs), "salt");
  if (!stampOf(file)) writeAtomic(file, randomHex(16));
  return shortHash(`${salts(file, stampOf(file), () => readText(file) ?? "")}${text}`).slice(0, 12);
}

const edits = (kind: "edit" | "edited", call: Call, dirs: Dirs): NewShape[] =>
  call.kind === "write" ? call.paths.slice(0, 50).map((path) => ({ kind, hash: salted(dirs, path) })) : [];

const assent = /^\W*(y|yes|yep|ok|okay|sure|thanks?( you)?|go( on| ahead)?|continue|proceed|next|do it|lgtm|\d)\W*$/i;
const refusal: NewShape[] = [{ kind: "refusal" }];

export type LoadEvent<E extends EventName> = FeatureContext<E> & { outcome: Outcome };

export const shapesOf: { [E in EventName]?: (seen: LoadEvent<E>) => NewShape[] } = {
  UserPromptSubmit({ event: { prompt = "" }, env }) {
    if (!fromPerson(prompt, env)) return [];
    return [{ kind: prompt.length < 40 && assent.test(prompt) ? "assent" : "prompt", size: prompt.length }];
  },
  PreToolUse({ call, outcome, dirs }) {
    if (outcome.verdict === "deny") return refusal;
    return call.kind === "shell" ? [{ kind: "command" }] : edits("edit", call, dirs);
  },
  PermissionRequest: ({ outcome }) => (outcome.verdict === "deny" ? refusal : []),
  PermissionDenied: () => refusal,
  PostToolUse: ({ call, event, dirs }) =>
    call.kind === "shell" ? [{ kind: "ran", size: event.duration_ms }] : edits("edited", call, dirs),
  PostToolUseFailure({ call, event, dirs }) {
    if (event.is_interrupt) return [];
    return [
      { kind: "failure", size: event.duration_ms, hash: call.kind === "shell" ? salted(dirs, call.command) : "" },
    ];
  },
  Interrupt: () => [{ kind: "interrupt" }],
  Stop: ({ outcome }) => (outcome.verdict === "block" ? refusal : [{ kind: "stop" }]),
};
