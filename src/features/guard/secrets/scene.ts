import { readTextUpTo } from "../../../lib/fs/files.ts";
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
  const text = readTextUpTo(path, maxBytes);
  return text?.includes("\0") ? undefined : text;
}

export const maxOutgoingBytes = 8 * 2 ** 20;

/** Pictures, sound, fonts and archives are compressed, so a search would find nothing in them. */
export const isCompressed = (path: string): boolean =>
  /\.(png|jpe?g|gif|webp|avif|heic|mp[34]|m4a|mov|webm|ogg|woff2?|zip|jar|t?gz|bz2|xz|zst|7z)$/i.test(path);

/** What can be read of any content. UTF-16 has one zero between its letters, and other files have several between texts. */
export const readable = (content: string): string => content.replace(/\0{2,}/g, " ").replaceAll("\0", "");

/** What can be read of a file that is going out, whether it is text or not. */
export const outgoingAt = (path: string): string =>
  isCompressed(path) ? "" : readable(readTextUpTo(path, maxOutgoingBytes) ?? "");

/** The variables whose values the analysis keeps out of its words, with their places in a text. */
export const variablesIn = (text: string): { name: string; start: number }[] =>
  [...text.matchAll(/⟦(\w+)⟧/g)].map(({ 1: name = "", index }) => ({ name, start: index }));
