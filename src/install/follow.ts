import { rmSync } from "node:fs";
import { join } from "node:path";
import { configNames } from "../config/trust.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { listFolder, readText, stampOf, statOf, writeAtomic } from "../lib/fs/files.ts";
import { openWorkspace } from "../runtime/workspace.ts";
import type { Workspace } from "../sdk/feature.ts";
import { installMod } from "./mod.ts";

/** Updates the registration after an edit to the user's own config or hooks. Those need no `trust`, so no command does it. */
export async function followUserConfig(env: Env): Promise<void> {
  const dirs = dirsOf(env);
  const hooks = listFolder(join(dirs.config, "hooks")).map((name) => join("hooks", name));
  const stamp = [...configNames, ...hooks].map((name) => stampOf(join(dirs.config, name))).join("");
  const seen = join(dirs.state, "user-config.stamp");
  if (stamp === (readText(seen) ?? "")) return;
  writeAtomic(seen, stamp);
  const { refreshRegistrations } = await import("./registration.ts");
  await refreshRegistrations(await openWorkspace(dirs.home, env), "user");
}

/** The `http` entries that version 0.1.0 wrote for `--direct` post to a port that no later daemon holds. */
export async function replaceHttpEntries(workspace: Workspace): Promise<void> {
  const address = join(workspace.dirs.data, "direct.json");
  if (!statOf(address)) return;
  installMod(workspace.env);
  await (await import("./registration.ts")).refreshRegistrations(workspace, "user");
  rmSync(address);
}
