import { appendFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../lib/errors.ts";
import { makePrivateDir, readText, statOf } from "../../lib/fs/files.ts";
import { shortHash } from "../../lib/hash.ts";
import { maskSecrets } from "../../lib/secrets/mask.ts";
import type { Workspace } from "../../sdk/feature.ts";

type ProjectState = Pick<Workspace, "dirs" | "project">;

const maxBytes = 8000;

const folderOf = ({ dirs }: ProjectState): string => join(dirs.state, "later");
const fileOf = (where: ProjectState): string => join(folderOf(where), shortHash(where.project.key));

/** For events on which the host shows the person nothing. They read it at the project's next start, prompt or stop. */
export async function tellLater(where: ProjectState, text: string): Promise<void> {
  const file = fileOf(where);
  const masked = await maskSecrets(text);
  makePrivateDir(dirname(file));
  if ((statOf(file)?.size ?? 0) < maxBytes) appendFileSync(file, `${masked}\0`, { mode: 0o600 });
}

/** What waits to be told. Of two sessions that ask at once, one gets it. */
export function takeDeferred(where: ProjectState): string[] {
  if (!statOf(folderOf(where)) || !statOf(fileOf(where))) return [];
  const taken = `${fileOf(where)}.${process.pid}`;
  attempt(() => renameSync(fileOf(where), taken));
  const texts = readText(taken)?.split("\0").filter(Boolean) ?? [];
  rmSync(taken, { force: true });
  return texts;
}
