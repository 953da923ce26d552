import { removeOldFiles } from "../../lib/fs/old-files.ts";
import { defineFeature } from "../../sdk/feature.ts";
import { fromPerson, noteTurn, postsDir } from "./post.ts";

const dayMs = 86_400_000;

/** Tells `post` where turns end and when the person speaks, so that it can break a round of turns that feeds itself. */
export default defineFeature({
  name: "posts",
  on: {
    UserPromptSubmit({ event, env }) {
      if (fromPerson(String(event.prompt ?? ""), env)) noteTurn(env, "person");
    },
    Stop: ({ env }) => noteTurn(env, "stop"),
  },
  periodic: [{ name: "prune-posts", everyMs: dayMs, run: async (dirs) => removeOldFiles(postsDir(dirs), 7 * dayMs) }],
});
