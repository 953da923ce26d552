import { readdirSync } from "node:fs";
import { join } from "node:path";
import { configNames } from "../config/trust.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { attempt } from "../lib/errors.ts";
import { readText, stampOf, writeAtomic } from "../lib/fs/files.ts";
import { openWorkspace } from "../runtime/workspace.ts";

/** Updates the registration after an edit to the user's own config or hooks. Those need no `trust`, so no command does it. */
export async function followUserConfig(env: Env): Promise<void> {
  const dirs = dirsOf(env);
  const hooks = (attempt(() => readdirSync(join(dirs.config, "hooks"))) ?? []).map((name) => join("hooks", name));
  const stamp = [...configNames, ...hooks].map((name) => stampOf(join(dirs.config, name))).join("");
  const seen = join(dirs.state, "user-config.stamp");
  if (stamp === (readText(seen) ?? "")) return;
  writeAtomic(seen, stamp);
  const { refreshRegistrations } = await import("./registration.ts");
  await refreshRegistrations(await openWorkspace(dirs.home, env), "user");
}
