import type { EventName, HookEvent } from "../contract/events.ts";

interface HandlerBase {
  /** One permission rule, such as `Bash(git *)`. */
  if?: string;
  /** In seconds. */
  timeout?: number;
  /** Honoured for hooks given in code, as the host does for a skill's. Ignored in settings. */
  once?: boolean;
  statusMessage?: string;
}

interface Fallible extends HandlerBase {
  onFailure?: "continue" | "block";
}

export interface CommandHandler extends Fallible {
  type: "command";
  command: string;
  args?: string[];
  shell?: "bash" | "powershell";
  async?: boolean;
  asyncRewake?: boolean;
}

export interface HttpHandler extends Fallible {
  type: "http";
  url: string;
  headers?: Record<string, string>;
  allowedEnvVars?: string[];
}

export interface McpHandler extends Fallible {
  type: "mcp_tool";
  server: string;
  tool: string;
  input?: Record<string, unknown>;
}

export interface ModelHandler extends HandlerBase {
  type: "prompt" | "agent";
  prompt: string;
  model?: string;
  continueOnBlock?: boolean;
}

/** A hook in the embedding process. It returns what a command hook would print, as an object or as text. */
export interface FunctionHandler extends Fallible {
  type: "function";
  name?: string;
  run(event: HookEvent, options: { signal: AbortSignal }): unknown;
}

export type Handler = CommandHandler | HttpHandler | McpHandler | ModelHandler | FunctionHandler;

export type JsonPath = (string | number)[];

/** Where hooks come from. `named` is a file that the caller gave, and `code` the embedding program. */
export interface Source {
  scope: "managed" | "user" | "project" | "local" | "named" | "plugin" | "code";
  file: string;
  /** `enabledBy` is the scope of the settings that turned the plugin on. */
  plugin?: { id: string; root: string; data: string; enabledBy: Source["scope"] };
}

/** One valid handler, and its place in its file. */
export interface HookEntry {
  event: EventName;
  matcher?: string;
  handler: Handler;
  path: JsonPath;
}

export interface ConfiguredHook extends HookEntry {
  source: Source;
}

export interface SettingsProblem {
  kind: "syntax" | "unknown-event" | "misplaced" | "shape" | "field";
  /** The value at fault, or the object that lacks one. */
  path: JsonPath;
  message: string;
  /** The host drops the whole file for it, permission rules included. Otherwise it drops only that entry. */
  voidsFile: boolean;
}

export interface Permissions {
  allow: string[];
  ask: string[];
  deny: string[];
}

/** What a handler did, in a command hook's terms. */
export interface HandlerResult {
  /** Null if it never exited by itself. */
  code: number | null;
  stdout: string;
  stderr: string;
  timedOut?: boolean;
}

/** An entry of `mcpServers`, as in `.mcp.json`. */
export type McpServer =
  | { command: string; args?: string[]; env?: Record<string, string> }
  | { type: "http" | "sse"; url: string; headers?: Record<string, string> };
