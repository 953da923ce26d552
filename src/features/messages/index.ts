// Lines for the person or the session, in three features. `configWarnings` says where the config in force is not the
// one that was written. `deferredMessages` passes on what other features left with `tellLater`, at events that show
// nobody anything. `postedTurns` counts the turns that `post` has started, so that posting cannot loop.

export { default as configWarnings } from "./config-warnings.ts";
export { default as deferredMessages } from "./tell-deferred.ts";
export { default as postedTurns } from "./turns.ts";
