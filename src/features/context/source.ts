import { createReadStream } from "node:fs";
import { realpath } from "node:fs/promises";
import { isAbsolute, join, resolve } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import { Failure, messageOf } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { pathWithin } from "../../lib/paths.ts";
import { failureOf, runScript } from "../../lib/process/script.ts";
import { clip } from "../../lib/text/text.ts";
import type { Workspace } from "../../sdk/feature.ts";

/** Text for the model: written in the config, read from a file, or printed by a command. */
export interface Source {
  text?: string;
  file?: string;
  run?: string;
  timeout?: number;
}

type SourceContext = Pick<Workspace, "project" | "env" | "dirs"> & { signal: AbortSignal };

const maxBytes = 2 ** 16;

async function readFile(name: string, { project, dirs }: SourceContext): Promise<string> {
  const inHome = name.startsWith("~/");
  const file = inHome ? join(dirs.home, name.slice(2)) : resolve(project.root, name);
  if (!statOf(file)?.isFile()) throw new Failure(`${file} is not a file`);
  // The person trusted the name, and a later commit can make it a link to anything.
  if (!inHome && !isAbsolute(name) && pathWithin(project.root, await realpath(file)) === undefined) {
    throw new Failure(`${name} leads out of the project`);
  }
  const text = await textOf(createReadStream(file, { end: maxBytes }));
  if (text.includes("\0")) throw new Failure(`${file} is not UTF-8 text`);
  return text;
}

async function readOutput(line: string, timeoutMs: number, { project, env, signal }: SourceContext): Promise<string> {
  const result = await runScript(line, [], { cwd: project.root, env, signal, timeoutMs, maxBytes });
  const failure = failureOf(result, maxBytes);
  // A failing test's output is often the very thing that was asked for.
  const spoke = result.code !== null && result.code < 126 && result.stdout.trim();
  if (failure && !spoke) throw new Failure(`\`${line}\` ${clip(failure, 500)}`);
  return failure ? `\`${line}\` ${failure}` : result.stdout;
}

async function read({ text = "", file, run, timeout = 10_000 }: Source, where: SourceContext): Promise<string> {
  const whole = file ? await readFile(file, where) : run ? await readOutput(run, timeout, where) : text;
  return stripVTControlCharacters(whole).replace(/\r\n?/g, "\n").trim();
}

function fitted(text: string, { file, run }: Source, limit: number): string {
  const pointer = file ? `\n(Read ${file} for the rest.)` : run ? `\n(Run \`${clip(run, 100)}\` for the rest.)` : "";
  return text.length <= limit ? text : clip(text, Math.max(1, limit - pointer.length)) + pointer;
}

/**
 * Reads sources side by side, for a text each. Short ones are given whole, and long ones share the rest of `budget`.
 * One that cannot be read gives an empty text, and a clause that says why.
 */
export async function readSources(
  sources: readonly Source[],
  where: SourceContext,
  budget: number,
): Promise<{ texts: string[]; problems: string[] }> {
  const results = await Promise.allSettled(sources.map((source) => read(source, where)));
  const texts = results.map((result) => (result.status === "fulfilled" ? result.value : ""));
  let left = budget;
  const share = texts
    .map(({ length }) => length)
    .sort((a, b) => a - b)
    .reduce((_, length, index) => {
      const allowed = Math.floor(left / (texts.length - index));
      left -= Math.min(length, allowed);
      return allowed;
    }, 0);
  return {
    texts: sources.map((source, index) => fitted(texts[index] ?? "", source, share)),
    problems: results.flatMap((result) => (result.status === "rejected" ? [messageOf(result.reason)] : [])),
  };
}
