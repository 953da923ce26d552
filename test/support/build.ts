import { execFileSync } from "node:child_process";

export default function build() {
  if (process.env.TENTERHOOK_TEST_BUILT) return;
  execFileSync(process.execPath, ["node_modules/jiti/lib/jiti-cli.mjs", "scripts/build.ts", "--types"], {
    stdio: "inherit",
  });
}
