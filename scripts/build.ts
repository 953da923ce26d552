import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { jsonSchemaOf } from "../src/config/schema.ts";
import { filledRelay } from "../src/daemon/transport/relay/relay.ts";
import { sections } from "../src/features/sections.ts";
import { modName } from "../src/hosts/claude/facts.ts";
import { broadSubscriptions, entries } from "../src/hosts/claude/register.ts";
import { pluginCommand } from "../src/hosts/own-entry.ts";
import { bundlePrograms } from "./bundle.ts";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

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
  bundlePrograms(),
  buildMod(),
  build({ entryPoints: ["src/server/web/main.tsx"], outdir: "dist/web", bundle: true, minify: true, format: "esm" }),
]);
const bin = '#!/usr/bin/env node\nrequire("./main.cjs").main(process.argv.slice(2));\n';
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
