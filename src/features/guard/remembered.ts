// A yes is remembered for the session, for the same rule on the same target. No host reports the person's answer, so a
// call that was asked about and then ran counts as a yes. These are files, because every call's end looks for one.

import { readFileSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import type { Dirs } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { readText, statOf, writeAtomic } from "../../lib/fs/files.ts";
import { shortHash } from "../../lib/hash.ts";
import { resident } from "../../lib/resident.ts";
import { type Call, callKey } from "../../sdk/call.ts";
import type { Session } from "../../sdk/hook.ts";

interface InSession {
  dirs: Dirs;
  session: Session;
}

const fileOf = ({ dirs, session }: InSession, ...parts: unknown[]): string =>
  join(dirs.state, "answers", shortHash(JSON.stringify([session.host, session.id, ...parts])));

const openFile = (context: InSession, call: Call): string => `${fileOf(context, callKey(call))}.asked`;

/** The keys of the questions that the person has said yes to in this session. */
export const answeredIn = (context: InSession): Set<string> =>
  new Set(attempt(() => readText(`${fileOf(context)}.yes`))?.split("\n"));

/** The keys of each call's questions, from the guard's answer until the outcome is known. */
export const openQuestions: () => WeakMap<Call, string[]> = resident("guard.questions", () => new WeakMap());

/** Notes the call's questions, which the host now puts to the person. */
export function noteAsked(context: InSession, call: Call): void {
  const keys = openQuestions().get(call);
  if (keys) writeAtomic(openFile(context, call), keys.join("\n"));
}

/** Closes the call's open questions, if it has any: with a yes if it ran. */
export function closeAsked(context: InSession, call: Call, ran: boolean): void {
  const file = openFile(context, call);
  if (!statOf(file)) return;
  const keys = readFileSync(file, "utf8").split("\n");
  unlinkSync(file);
  if (ran) writeAtomic(`${fileOf(context)}.yes`, [...new Set([...answeredIn(context), ...keys])].join("\n"));
}
