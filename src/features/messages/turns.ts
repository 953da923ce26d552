import { defineFeature } from "../../sdk/feature.ts";
import { fromPerson, noteTurn } from "./post.ts";

/** Tells `post` where turns end and when the person speaks, so that it can break a round of turns that feeds itself. */
export default defineFeature({
  name: "posts",
  on: {
    UserPromptSubmit({ event, env }) {
      if (fromPerson(String(event.prompt ?? ""), env)) noteTurn(env, "person");
    },
    Stop: ({ env }) => noteTurn(env, "stop"),
  },
  stateFiles: [
    { path: "posts", holds: "Hashes of posted lines, to break loops", keep: { days: 7 }, erase: "unless in use" },
  ],
});
