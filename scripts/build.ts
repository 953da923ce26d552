import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type BuildOptions, build, transform } from "esbuild";
import { jsonSchemaOf } from "../src/config/schema.ts";
import { sections } from "../src/features/sections.ts";

const { version, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

const compact = { target: "node20", minifyWhitespace: true, minifySyntax: true } as const;

const bundled: BuildOptions = {
  ...compact,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  mainFields: ["module", "main"],
  external: [...Object.keys(dependencies), "pg-native"],
  alias: { "@secretlint/profiler": "./src/lib/secrets/no-profiler.ts" },
  logLevel: "warning",
};

/** The library, and each `*.entry.ts`: a program of its own, such as the daemon or a worker. */
async function buildModules(): Promise<void> {
  const programs = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".entry.ts"),
  );
  const entryPoints = {
    index: "src/index.ts",
    testing: "src/testing.ts",
    engine: "src/engine/index.ts",
    ...Object.fromEntries(programs.map((file) => [basename(file, ".entry.ts"), join("src", file)])),
  };
  // Bundled CommonJS libraries call `require` for Node's own modules.
  const js =
    'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);';
  await build({ ...bundled, entryPoints, outdir: "dist", banner: { js } });
}

/** The command line, as the scripts that `src/cli/launch.ts` loads. */
async function buildCommandLine(): Promise<void> {
  const commands = readdirSync("src/cli/commands").map((file) => basename(file, ".ts"));
  const { outputFiles = [] } = await build({
    ...bundled,
    entryPoints: ["src/cli/main.ts"],
    entryNames: "first-[hash]",
    outdir: "dist/cli",
    write: false,
    define: { COMMAND_NAMES: JSON.stringify(commands) },
  });
  mkdirSync("dist/cli", { recursive: true });
  await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const options = {
        ...compact,
        format: "cjs",
        supported: { "dynamic-import": false },
        define: { "import.meta.url": "__url" },
      } as const;
      const { code } = await transform(text, options);
      const url = code.includes("__url") ? 'const __url=require("node:url").pathToFileURL(__filename).href;' : "";
      writeFileSync(path, `(function(module,require,__filename){"use strict";${url}${code}\n})`);
    }),
  );
  const first = readdirSync("dist/cli").find((name) => name.startsWith("first-"));
  const define = { FIRST_CHUNK: JSON.stringify(`./${first}`) };
  await build({
    ...bundled,
    entryPoints: ["src/cli/launch.ts"],
    outfile: "dist/cli.cjs",
    format: "cjs",
    splitting: false,
    define,
  });
  chmodSync("dist/cli.cjs", 0o755);
}

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  buildModules(),
  buildCommandLine(),
  build({ entryPoints: ["src/server/web/main.tsx"], outdir: "dist/web", bundle: true, minify: true, format: "esm" }),
]);
copyFileSync("src/daemon/transport/relay/relay.sh", "dist/relay.sh");
writeFileSync("dist/config.schema.json", `${JSON.stringify(jsonSchemaOf(sections), null, 2)}\n`);

const hash = createHash("sha256");
for (const folder of ["dist", "dist/web"]) {
  for (const file of readdirSync(folder, { withFileTypes: true }))
    if (file.isFile()) hash.update(readFileSync(join(folder, file.name)));
}
writeFileSync("dist/build-id", `${version}-${hash.digest("hex").slice(0, 8)}`);

writeFileSync("dist/help.txt", execFileSync(process.execPath, ["dist/cli.cjs", "--help"], { env: {} }));
// Bytecode holds only what its first run compiled, and that one ran no command.
for (const name of readdirSync("dist"))
  if (name.startsWith("bytecode-")) rmSync(join("dist", name), { recursive: true });

if (process.argv.includes("--types")) {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], {
    stdio: "inherit",
  });
}
