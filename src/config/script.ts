import { z } from "zod";
import { duration, listOf } from "./section.ts";

const words = z.string().trim().min(1, "it must not be empty");

/** A shell line for `runScript`. Other tools' placeholders would reach the shell as they are, and match no file. */
export const script = words.refine(
  (line) => !/(?<!\$)\{(staged_)?(files?|paths?)\}|\$\{?CLAUDE_(FILE|TOOL)_/.test(line),
  'files are passed as arguments: write "$@" where they belong',
);

export const globs = listOf(words);

/** The fields of an entry whose text is written out, read from a file or printed by a command. */
export const sourceFields = {
  text: words.optional().describe("The text itself."),
  file: words.optional().describe("A file to read, by its path from the project's top, or starting with ~/ or /."),
  run: script.optional().describe("A shell command whose output is the text."),
  timeout: duration.optional().describe("How long the command may take. 10s by default."),
};

export const withOneSource = <Schema extends z.ZodType<{ text?: string; file?: string; run?: string }>>(
  schema: Schema,
): Schema =>
  schema.refine(
    ({ text, file, run }) => [text, file, run].filter(Boolean).length === 1,
    "give one of text, file and run",
  );

/** A bare string stands for `{ text }`. */
export const bareText = words.transform((text) => ({ text }));
