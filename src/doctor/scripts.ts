import { readFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import type { Invocation } from "./code/facts.ts";
import { hasHole, leadingHole } from "./code/holes.ts";
import { type Language, type Launch, languageOf } from "./code/launch.ts";
import type { HookFile, Script, Source, Surroundings } from "./model.ts";

const maxScriptBytes = 512 * 1024;

type Location = Pick<Script, "anchor" | "path" | "certain">;

/** Where a path of a hook's code leads. */
export function locate(text: string, folder: string | undefined, from: Source, file: HookFile, env: Env): Location {
  const { root, pluginRoot, inPlace, scope } = file;
  const inProject = inPlace && (scope === "project" || scope === "local");
  const { name = "", rest = text } = leadingHole(text) ?? {};
  const under = (anchor: Script["anchor"], base: string | undefined, certain: boolean): Location =>
    base && !hasHole(rest) ? { anchor, path: join(base, rest), certain } : { anchor, certain: false };
  if (name === "@git" || file.dialect.projectVariables.includes(name)) return under("project", root, inProject);
  if (name === "CLAUDE_PLUGIN_ROOT") return under("plugin", pluginRoot, inPlace);
  if (name === "HOME") return under("home", dirsOf(env).home, inPlace);
  if (name === "PWD") return under("relative", root, inProject);
  if (name === "@folder" && from.script?.path) return under(from.script.anchor, dirname(from.script.path), false);
  if (rest !== text || /^[A-Za-z]:|^[$~%]/.test(text)) return { anchor: "unknown", certain: false };
  if (isAbsolute(text)) return under("absolute", resolve("/"), inPlace);
  if (folder !== undefined) return locate(`${folder}/${text}`, undefined, from, file, env);
  return under("relative", root, inProject);
}

export function findScript(launch: Launch, by: Invocation, from: Source, file: HookFile, around: Surroundings): Script {
  const location = locate(launch.word.text, by.folder, from, file, around.env);
  const { path = "" } = location;
  const stats = statOf(path);
  const readable = stats?.isFile() && stats.size <= maxScriptBytes;
  const text = around.edited?.get(path) ?? (readable ? attempt(() => readFileSync(path, "utf8")) : undefined);
  return { ...launch, ...location, by, from, stats, text: text?.includes("\0") ? undefined : text };
}

/** The program that a script's first line names, and its path if that is fixed. */
export function shebangOf(text = ""): { program: string; path?: string } | undefined {
  const [first, ...rest] = text.match(/^\ufeff?#![ \t]*(.*)/)?.[1]?.split(/\s+/) ?? [];
  if (!first) return undefined;
  if (basename(first) !== "env") return { program: basename(first), path: first };
  return { program: rest.find((word) => !/^-|=/.test(word)) ?? "" };
}

export function languageOfScript({ interpreter, text, path = "", from }: Script): Language {
  if (interpreter === "." || interpreter === "source") return from.language;
  const named = interpreter ? languageOf(interpreter) : languageOf(shebangOf(text)?.program ?? "sh");
  return named ?? (path.endsWith(".py") ? "python" : /\.[cm]?[jt]s$/.test(path) ? "javascript" : "other");
}
