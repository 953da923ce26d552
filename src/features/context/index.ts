// Text for the model, in three features. `context` gives the config's entries at a session's start, or when the agent
// first works in a folder. `shortcuts` adds what `@name` in a prompt stands for. Both read files and commands through
// `source.ts`, within a budget. `compaction` can refuse a compaction, or keep the transcript before it.

export { default as compaction } from "./compaction/index.ts";
export { default as context } from "./configured.ts";
export { default as shortcuts } from "./shortcuts/index.ts";
