#!/usr/bin/env node
import { accessSync, constants, readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { dirsOf } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { statOf, writeAtomic } from "../lib/fs/files.ts";

// Node 20 takes longer to load and compile ES modules than most commands take to run, and has no compile cache. So the
// build turns the command line's chunks into plain scripts, and V8's bytecode for each is kept after its first use.

/** Set by the build. Like every chunk's name, it holds a hash of the content, so no cached bytecode is ever stale. */
declare const FIRST_CHUNK: string;

/** Beside the chunks if that can be written to, and otherwise in the state folder once there is one. */
function cacheFolder(): string | undefined {
  const name = `bytecode-${process.version}-${process.arch}`;
  if (attempt(() => accessSync(__dirname, constants.W_OK) ?? true)) return join(__dirname, name);
  const { state } = dirsOf(process.env);
  return statOf(state) && join(state, name);
}

const cache = cacheFolder();
const loaded = new Map<string, { exports: unknown }>();
const uncached = new Map<string, Script>();

function load(specifier: string): unknown {
  if (!specifier.startsWith("./")) return require(specifier);
  const known = loaded.get(specifier);
  if (known) return known.exports;
  const filename = join(__dirname, "cli", specifier);
  const saved = cache && join(cache, specifier);
  const cachedData = saved ? attempt(() => readFileSync(saved)) : undefined;
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });
  if (saved && (!cachedData || script.cachedDataRejected)) uncached.set(saved, script);
  const module = { exports: {} };
  loaded.set(specifier, module);
  script.runInThisContext()(module, load, __filename);
  return module.exports;
}

// By the end, the functions that ran have been compiled too.
process.on("exit", () => {
  for (const [file, script] of uncached) attempt(() => writeAtomic(file, script.createCachedData(), { mode: 0o644 }));
});

load(FIRST_CHUNK);
