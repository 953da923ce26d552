export {
  type Answer,
  type AnswerTo,
  allow,
  ask,
  block,
  defer,
  deny,
  display,
  endTurn,
  replaceOutput,
  respond,
  rewrite,
  tellModel,
  tellUser,
  watchPaths,
  worktree,
} from "./contract/answers.ts";
export type { EventName, HookEvent } from "./contract/events.ts";
export type { Outcome, Verdict } from "./contract/outcome.ts";
export type { Call } from "./sdk/call.ts";
export { type Context, defineHook, type Example, type HookDefinition, type Session } from "./sdk/hook.ts";
export type { CallOf } from "./sdk/tools.ts";
export type { SimpleCommand } from "./shell/types.ts";
