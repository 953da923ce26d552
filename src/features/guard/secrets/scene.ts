import { attempt } from "../../../lib/errors.ts";
import { readText, statOf } from "../../../lib/fs/files.ts";
import type { Session } from "../../../sdk/hook.ts";
import type { SimpleCommand } from "../../../shell/types.ts";
import type { Subject } from "../user-rules.ts";
import { mayFailAfter } from "./flow.ts";

/** A call, with what its host can do about the output. `explain` has no host, and assumes that it can replace all. */
export type SecretScene = Subject & Pick<Session, "replaces">;

/** Whether masking will see what this command prints before the model does. */
export function isMasked(command: SimpleCommand, { call, analysis, workspace, replaces }: SecretScene): boolean {
  if (workspace.config.masking?.enabled === false || replaces === "nothing") return false;
  return replaces !== "successes" || call.kind !== "shell" || !mayFailAfter(command, analysis);
}

/** A text file's content. Undefined for anything else, and for a file of more than `maxBytes`. */
export function textAt(path: string, maxBytes = 2 ** 20): string | undefined {
  const stats = statOf(path);
  const text = stats?.isFile() && stats.size <= maxBytes ? attempt(() => readText(path)) : undefined;
  return text?.includes("\0") ? undefined : text;
}

/** The variables whose values the analysis keeps out of its words, with their places in a text. */
export const variablesIn = (text: string): { name: string; start: number }[] =>
  [...text.matchAll(/⟦(\w+)⟧/g)].map(({ 1: name = "", index }) => ({ name, start: index }));
