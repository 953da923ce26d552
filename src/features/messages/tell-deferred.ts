import { type Answer, tellUser } from "../../contract/answers.ts";
import { visible } from "../../lib/text/text.ts";
import { defineFeature, type Workspace } from "../../sdk/feature.ts";
import { takeDeferred } from "./deferred.ts";

const tell = (workspace: Workspace): Answer<"tellUser">[] =>
  takeDeferred(workspace).map((text) => tellUser(`Tenterhook: ${visible(text)}`));

/** Passes on what features had to say at events that reach nobody. */
export default defineFeature({
  name: "later",
  on: { SessionStart: tell, UserPromptSubmit: tell, Stop: tell },
  stateFiles: [
    { path: "later", holds: "Messages that wait for the next prompt", keep: { own: "Until shown" }, erase: true },
  ],
});
