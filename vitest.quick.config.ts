import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";
import full from "./vitest.config.ts";

/** The helpers of `test/support` that need no build, host or server. A test that imports any other is not quick. */
const quickHelpers = ["box", "busy", "lint", "receiver", "rows"];

/** The sandbox's ways to run the built command line, and the ways to find the build. */
const usesBuild = /\.(cli|json|init|trust|hook|relay)\(|\b(cliPath|packageDir)\b/;

function isQuick(file: string): boolean {
  const source = readFileSync(file, "utf8");
  const helpers = [...source.matchAll(/test\/support\/([\w-]+)\.ts/g)].map(([, name = ""]) => name);
  return helpers.every((name) => quickHelpers.includes(name)) && !usesBuild.test(source);
}

const include = readdirSync("src", { recursive: true, encoding: "utf8" })
  .map((path) => `src/${path.replaceAll("\\", "/")}`)
  .filter((file) => file.endsWith(".test.ts") && isQuick(file));

export default defineConfig({
  test: { ...full.test, include, globalSetup: [], setupFiles: ["test/support/isolate.ts", "test/support/no-build.ts"] },
});
