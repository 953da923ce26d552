import { spawnSync } from "node:child_process";
import { build, npmPackages, vitest } from "./setup.ts";

// Runs test/versions.test.ts with other versions of Node and of Claude Code, and with Bun, all from npm.

const { platform, arch } = process;
const node = `npm:node-${platform === "darwin" && arch === "arm64" ? "bin-darwin" : platform}-${arch}`;
const claude = `npm:@anthropic-ai/claude-code-${platform}-${arch}`;
const folder = npmPackages("versions", {
  "node-oldest": `${node}@20.12.0`,
  "node-22": `${node}@22.24.0`,
  "node-24": `${node}@24.24.0`,
  bun: `npm:@oven/bun-${platform}-${arch === "arm64" ? "aarch64" : arch}@1.3.11`,
  "claude-2.1.138": `${claude}@2.1.138`,
  "claude-2.1.195": `${claude}@2.1.195`,
  "claude-2.1.287": `${claude}@2.1.287`,
  "claude-2.1.341": `${claude}@2.1.341`,
});
build();
const env = { ...process.env, TENTERHOOK_TEST_VERSIONS: folder };
const args = [...vitest, "test/versions.test.ts", ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, args, { env, stdio: "inherit" }).status ?? 1;
