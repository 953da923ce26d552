import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { jsonSchemaOf } from "../src/config/schema.ts";
import { filledRelay } from "../src/daemon/transport/relay/relay.ts";
import { sections } from "../src/features/sections.ts";
import { modName } from "../src/hosts/claude/facts.ts";
import { broadSubscriptions, entries } from "../src/hosts/claude/register.ts";
import { pluginCommand } from "../src/hosts/own-entry.ts";

const { version, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** The library, the command line, and each `*.entry.ts`: a program of its own, such as the daemon or a worker. */
async function buildModules(): Promise<void> {
  const programs = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".entry.ts"),
  );
  const entryPoints = {
    index: "src/index.ts",
    main: "src/cli/main.ts",
    testing: "src/testing.ts",
    engine: "src/engine/index.ts",
    ...Object.fromEntries(programs.map((file) => [basename(file, ".entry.ts"), join("src", file)])),
  };
  // Bundled CommonJS libraries call `require` for Node's own modules.
  const js =
    'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);';
  const commands = readdirSync("src/cli/commands").map((file) => basename(file, ".ts"));
  await build({
    entryPoints,
    outdir: "dist",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    minifyWhitespace: true,
    minifySyntax: true,
    mainFields: ["module", "main"],
    external: [...Object.keys(dependencies), "pg-native"],
    define: { COMMAND_NAMES: JSON.stringify(commands) },
    banner: { js },
    logLevel: "warning",
  });
}

/** Claude Code's mod, as a plugin's folder. The host reads its source to learn what it uses, so it is not minified. */
async function buildMod(): Promise<void> {
  const entryPoints = ["src/hosts/claude/mod/register.ts"];
  await build({ entryPoints, outdir: "dist/mod/hooks", bundle: true, format: "esm", platform: "neutral" });
  const description = "Hands each result to Tenterhook before the model reads it. `tenterhook uninstall` removes it.";
  mkdirSync("dist/mod/.claude-plugin");
  writeFileSync("dist/mod/.claude-plugin/plugin.json", JSON.stringify({ name: modName, version, description }));
  writeFileSync("dist/mod/hooks/hooks.json", JSON.stringify({ hooks: {}, modules: ["./register.js"] }));
}

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  buildModules(),
  buildMod(),
  build({ entryPoints: ["src/server/web/main.tsx"], outdir: "dist/web", bundle: true, minify: true, format: "esm" }),
]);
// Users' settings name this file, so it keeps its name though the rest is ES modules.
const bin = '#!/usr/bin/env node\nimport("./main.js").then(({ main }) => main(process.argv.slice(2)));\n';
writeFileSync("dist/cli.cjs", bin, { mode: 0o755 });
copyFileSync("src/daemon/transport/relay/relay.sh", "dist/relay.template.sh");
const pluginHooks = entries(broadSubscriptions, (event) => ({ type: "command", command: pluginCommand(event) }));
writeFileSync("dist/plugin-hooks.json", JSON.stringify({ hooks: pluginHooks, modules: ["./mod/hooks/register.js"] }));
writeFileSync("dist/config.schema.json", `${JSON.stringify(jsonSchemaOf(sections), null, 2)}\n`);

const hash = createHash("sha256");
for (const folder of ["dist", "dist/web", "dist/mod/hooks"]) {
  for (const file of readdirSync(folder, { withFileTypes: true }))
    if (file.isFile()) hash.update(readFileSync(join(folder, file.name)));
}
const buildId = `${version}-${hash.digest("hex").slice(0, 8)}`;
writeFileSync("dist/build-id", buildId);
// This relay works where it lies, with no `init`. It takes Node and its tools from the PATH.
const inPlace = { CLI: `"\${3%/*}/cli.cjs"`, DD: "dd", SLEEP: "sleep", BUILD: buildId };
writeFileSync("dist/hook.sh", filledRelay(readFileSync("dist/relay.template.sh", "utf8"), inPlace));

writeFileSync("dist/help.txt", execFileSync(process.execPath, ["dist/cli.cjs", "--help"], { env: {} }));

if (process.argv.includes("--types")) {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], {
    stdio: "inherit",
  });
}
