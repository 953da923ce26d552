import { execFileSync } from "node:child_process";

export default function build() {
  execFileSync(process.execPath, ["node_modules/jiti/lib/jiti-cli.mjs", "scripts/build.ts", "--types"], {
    stdio: "inherit",
  });
}
