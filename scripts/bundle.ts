// Bundles all that runs on Node. A short-lived process spends most of its time loading code, so the bundle is CommonJS,
// which Node loads faster than ES modules, in few files, of which a process loads only those that it needs.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import type { Plugin } from "rolldown";
import { slashed } from "../src/lib/paths.ts";
import { matcherOfGlobs } from "../src/lib/text/globs.ts";

// On an older Node, npm leaves out the bundler's binary, and the bundler's own error blames npm.
const { build } = await import("rolldown").catch((cause) => {
  throw new Error(`Building needs \`npm ci\` with Node 20.19, or 22.12 or later. This is ${process.version}.`, {
    cause,
  });
});

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

const libraries = { index: "src/index.ts", testing: "src/testing.ts", engine: "src/engine/index.ts" };

/**
 * Modules that are loaded together, and so share a file. Each file also takes what its modules import, unless an earlier
 * one has. Left to itself, the bundler cuts a file for every set of `import()`s, and a hook loads over a hundred.
 */
const sharedFiles: Record<string, string[]> = {
  base: [
    "lib/{dirs,env,errors,getters,hash,log,memo,paths,resident,self,slices,timeout}",
    "lib/{fs/files,fs/jsonl,fs/real-path,process/process,process/programs,text/text,text/time,text/duration,text/diffstat,text/suggest}",
    "contract/{answers,outcome,table,versions}",
    "{hosts/facts,hosts/paths,hosts/own-entry,hosts/claude/mod/protocol,store/json,store/tables,sdk/feature,config/types}",
  ],
  client: ["daemon/{call,stdin,dedupe}"],
  cli: ["cli/{program,output}"],
  workspace: [
    "{runtime/workspace,config/pause,contract/matcher,shell/glob,store/journal,store/state}",
    "lib/{secrets/paths,secrets/redact,text/globs,text/question,process/ancestry}",
    "features/{approvals,hub,messages,notify}/api",
    "features/{approvals/parking,approvals/state,gates/gates,memory/places}",
  ],
  processes: ["lib/{git/git,process/run}"],
  sqlite: ["store/{damage,salvage}"],
  queries: ["store/{local,chunks}", "features/{approvals,gates,load,log,notify,status}/table"],
  masking: ["lib/secrets/{known,find,places}", "features/guard/known"],
  shell: ["{shell/analyse,shell/match,sdk/call,sdk/tools,sdk/ended}", "features/approvals/why"],
  timeline: ["features/timeline/{api,scan/sync,steps/catch-up,steps/looks,store/changes}"],
  hosts: ["hosts/index"],
  guard: ["features/guard/judge"],
  runtime: ["runtime/answer"],
};

/** Gives a package that our source loads with `require` a file of its own, so that it is loaded only by that call. */
const lazyRequires: Plugin = {
  name: "lazy-requires",
  resolveId: {
    filter: { id: /^[\w-]+$/ },
    handler(id, importer, { kind }) {
      if (kind !== "require-call" || importer?.includes("node_modules")) return undefined;
      this.emitFile({ type: "chunk", id, importer, fileName: `${id}.cjs` });
      return { id: `./${id}.cjs`, external: true };
    },
  },
};

/** The libraries, the command line, and each `*.entry.ts`: a program of its own, such as the daemon or a worker. */
export async function bundlePrograms(): Promise<void> {
  const programs = readdirSync("src", { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".entry.ts"))
    .map((file) => [basename(file, ".entry.ts"), join("src", file)]);
  const groups = Object.entries(sharedFiles).map(([name, globs]) => {
    const matches = matcherOfGlobs(globs.map((glob) => `src/${glob}.ts`));
    return { name, test: (id: string) => matches(slashed(relative(".", id))) };
  });
  const { output } = await build({
    input: { ...libraries, main: "src/cli/main.ts", ...Object.fromEntries(programs) },
    platform: "node",
    external: [...Object.keys(dependencies), "pg-native"],
    resolve: { mainFields: ["module", "main"] },
    transform: { target: "node20.12" },
    plugins: [lazyRequires],
    preserveEntrySignatures: "strict",
    checks: { ineffectiveDynamicImport: false, pluginTimings: false },
    output: {
      dir: "dist",
      format: "cjs",
      strict: true,
      entryFileNames: "[name].cjs",
      chunkFileNames: "[name]-[hash].cjs",
      codeSplitting: { groups },
      dynamicImportInCjs: false,
      // Names stay for the stack traces in the daemon's log.
      minify: { mangle: { keepNames: true } },
      comments: { legal: true, annotation: false, jsdoc: false },
      // One wider character would double the memory that a file's source takes.
      charset: "ascii",
    },
  });
  for (const chunk of output) {
    if (chunk.type !== "chunk" || !chunk.isEntry || !(chunk.name in libraries)) continue;
    const source = `import library from "./${chunk.fileName}";\nexport const { ${chunk.exports.join(", ")} } = library;\n`;
    writeFileSync(`dist/${chunk.name}.js`, source);
  }
}
