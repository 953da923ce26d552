// What the mod and the runtime agree on. The mod is bundled for a worker with no Node, so this imports nothing.

/** The route of all that comes while the mod is loaded: through it, or through an entry that it has marked. */
export const modRoute = "claude:mod";

/** Given to one of our entries in the place of an event's name, it starts the bridge. */
export const bridgeEvent = "Bridge";

/** Not an event of the host's: a call that ended without running. It has the fields of PostToolUseFailure. */
export const notRunEvent = "CallNotRun";

/** Not an event of the host's: a `text` that a model is about to get. One that is a call's result comes with the call's fields. */
export const textEvent = "TextForModel";

/** The field that the mod adds to PostToolUse, for what another hook wants in the place of the output. */
export const othersOutput = "others_output";

/**
 * The bridge reads lines of `<id> <event> <payload>`, and writes lines of `<id> <answer>`. An empty line says that it
 * lives: one comes when it starts, and one this often while it works.
 */
export const bridgeHeartbeatMs = 1000;

/** Not an event of the host's: the person ran `/tenterhook`. */
export const commandEvent = "SlashCommand";

export interface CommandRequest {
  args: string;
  /** It was typed at the prompt, and not sent by a script or a plugin. */
  byPerson: boolean;
  session: string;
  cwd: string;
}

export interface CommandReply {
  text: string;
  /** What the model is told with the next prompt. */
  context?: string;
}
