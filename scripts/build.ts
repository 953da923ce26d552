import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { jsonSchemaOf } from "../src/config/schema.ts";
import { sections } from "../src/features/sections.ts";

const sources = readdirSync("src", { recursive: true, encoding: "utf8" }).map((file) => join("src", file));
const commands = readdirSync("src/cli/commands").map((file) => basename(file, ".ts"));
const { version, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

// A `*.entry.ts` file is a program of its own, such as the daemon or a worker.
const programs = sources
  .filter((file) => file.endsWith(".entry.ts"))
  .map((file) => [basename(file, ".entry.ts"), file]);
const entries = [
  ["cli", "src/cli/main.ts"],
  ["index", "src/index.ts"],
  ["testing", "src/testing.ts"],
  ["engine", "src/engine/index.ts"],
  ...programs,
].filter(([, file]) => file && existsSync(file));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: Object.fromEntries(entries),
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  external: [...Object.keys(dependencies), "pg-native"],
  alias: { "@secretlint/profiler": "./src/secrets/no-profiler.ts" },
  define: { COMMAND_NAMES: JSON.stringify(commands) },
  minifyWhitespace: true,
  minifySyntax: true,
  // Bundled CommonJS libraries call `require` for Node's own modules.
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
  logLevel: "warning",
});
if (existsSync("src/web/main.tsx")) {
  await build({ entryPoints: ["src/web/main.tsx"], outdir: "dist/web", bundle: true, minify: true, format: "esm" });
}
chmodSync("dist/cli.js", 0o755);
copyFileSync("src/daemon/relay.sh", "dist/relay.sh");
writeFileSync("dist/config.schema.json", `${JSON.stringify(jsonSchemaOf(sections), null, 2)}\n`);

// Chunk names hold a hash of their content, and the entries name their chunks.
const hash = createHash("sha256").update(readFileSync("dist/relay.sh"));
for (const [name] of entries) hash.update(readFileSync(`dist/${name}.js`));
writeFileSync("dist/build-id", `${version}-${hash.digest("hex").slice(0, 8)}`);

if (process.argv.includes("--types")) {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], {
    stdio: "inherit",
  });
}
