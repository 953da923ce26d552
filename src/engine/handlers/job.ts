import type { HookEvent } from "../../contract/events.ts";
import type { Env } from "../../lib/dirs.ts";
import type { Settings } from "../settings.ts";
import type { HandlerResult, Source } from "../types.ts";

export interface ModelOptions {
  /** `ANTHROPIC_BASE_URL` by default. */
  baseURL?: string;
  /** `ANTHROPIC_API_KEY` by default. */
  apiKey?: string;
  /** For handlers that name no model. */
  name?: string;
}

/** A message of the conversation, in the form of the Messages API. */
export interface Message {
  role: "user" | "assistant";
  content: unknown;
}

/** What a handler of any kind is given for one run. */
export interface Job {
  event: HookEvent;
  source: Source;
  projectDir: string;
  env: Env;
  settings: Settings;
  model?: ModelOptions;
  conversation?: readonly Message[];
  /** Aborts at the handler's timeout. */
  signal: AbortSignal;
}

/** The result of a handler that is not a process, and answered. */
export const printed = (answer: unknown): HandlerResult => ({
  code: 0,
  stdout: typeof answer === "string" ? answer : (JSON.stringify(answer ?? undefined) ?? ""),
  stderr: "",
});
