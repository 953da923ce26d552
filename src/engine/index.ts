export type { EventName, HookEvent } from "../contract/events.ts";
export { createEngine, type Engine, type EngineOptions, type FireOptions } from "./engine.ts";
export type { HookOutput } from "./output.ts";
export { type PolicyHooks, policyHooks } from "./policy-hooks.ts";
export type { LateMessage, Result, Step } from "./result.ts";
export { type LoadOptions, loadSettings, type Settings } from "./settings.ts";
export type { Handler, McpServer, SettingsProblem } from "./types.ts";
export { checkSettings } from "./validate.ts";
