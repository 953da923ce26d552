import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { defineFeature } from "../../sdk/feature.ts";
import { fromPerson, noteTurn, postsDir } from "../../sdk/post.ts";
import type { Dirs } from "../../system/dirs.ts";
import { attempt } from "../../system/errors.ts";
import { statOf } from "../../system/files.ts";

const dayMs = 86_400_000;

async function prune(dirs: Dirs): Promise<void> {
  for (const name of attempt(() => readdirSync(postsDir(dirs))) ?? []) {
    const file = join(postsDir(dirs), name);
    if ((statOf(file)?.mtimeMs ?? 0) < Date.now() - 7 * dayMs) rmSync(file, { force: true });
  }
}

/** Tells `post` where turns end and when the person speaks, so that it can break a round of turns that feeds itself. */
export default defineFeature({
  name: "posts",
  on: {
    UserPromptSubmit({ event, env }) {
      if (fromPerson(String(event.prompt ?? ""), env)) noteTurn(env, "person");
    },
    Stop: ({ env }) => noteTurn(env, "stop"),
  },
  chores: [{ name: "prune-posts", everyMs: dayMs, run: prune }],
});
