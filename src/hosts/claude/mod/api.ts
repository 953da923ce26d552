// The part of Claude Code's mod API that the mod uses. The host writes the whole of it beside any mod that it loads.

type Child = { readonly child: unique symbol };

export type Piece = { stream: "stdout" | "stderr"; text: string } | { exit: { code: number | null } };

/** The host's `$`. */
export interface Engine {
  process: {
    open(request: { argv: string[]; env: Record<string, string> }): Promise<{ token: Child }>;
    send(request: { token: Child; text: string }): Promise<void>;
    read(request: { token: Child }): Promise<Piece>;
    close(request: { token: Child }): Promise<void>;
    hookEnv(): Promise<Record<string, string>>;
  };
  plugin: { name: string };
  command: {
    register(command: { name: string; description: string; argumentHint: string; immediate: true }): Promise<unknown>;
  };
  env: {
    get(name: string): Promise<string | undefined>;
    set(name: string, value: string | undefined): Promise<{ deny?: string } | undefined>;
  };
  session: { id(): Promise<string>; cwd(): Promise<string>; version(): Promise<{ version: string }> };
  settings: { read(request: { source: string }): Promise<Settings> };
  ui: { log(text: string): void };
}

export type Handler = Record<string, unknown>;

export interface Settings {
  hooks?: Record<string, { matcher?: string; hooks?: Handler[] }[]>;
}

export interface ToolCall {
  tool: string;
  tool_use_id: string;
  agentId?: string;
  [argument: string]: unknown;
}

export interface ToolResult {
  deny?: string;
  isError?: true;
  result?: unknown;
  text?: string;
  context?: string[];
}

/** A settings hook's answer, as a mod gives it. */
export interface ClassicResult {
  block?: string;
  preventContinuation?: true;
  stopReason?: string;
  additionalContext?: string[];
  updatedToolOutput?: unknown;
  updatedMCPToolOutput?: unknown;
}

export interface PreToolUseResult {
  deny?: string;
  ask?: string;
  allow?: boolean;
  updatedInput?: Record<string, unknown>;
  additionalContext?: string[];
}

export interface Row {
  door: string;
  message: { isMeta?: true; content: { type: string; text?: string }[] };
}

export type ModelRequest = { init: { body: string } };

export type CallFields = { tool_name: string; tool_input: unknown; tool_use_id: string; agent_id?: string };

export type CallEnd = CallFields & { hook_event_name: string; tool_response?: unknown; error?: string };

interface Events {
  "settings.read": [{ source?: string; layers: { source: string; settings: Settings }[] }, { value?: Settings }];
  "session.start": [unknown, unknown];
  "session.compact": [unknown, unknown];
  "command.run": [
    { args: string; origin: { kind: string } },
    { text: string; isTextDisplayOnly: boolean; context?: string[] },
  ];
  "tool.call": [ToolCall, ToolResult];
  "classic.PreToolUse": [ToolCall, PreToolUseResult];
  "classic.UserPromptSubmit": [Record<string, unknown>, ClassicResult];
  "classic.SubagentStart": [Record<string, unknown>, ClassicResult];
  "classic.PostToolUse": [CallEnd, ClassicResult];
  "classic.PostToolUseFailure": [CallEnd, ClassicResult];
  "prompt.attachment": [{ type: string; text: string }, { text: string | null }];
  "http.fetch": [ModelRequest, unknown];
  "prompt.submit": [{ text: string }, unknown];
  "session.append": [Row, unknown];
}

export type Next<Input, Result> = ((input: Input) => Promise<Result>) & {
  /** In a `catch` handler: whether the failed hook had called `next`, and why it failed. */
  called?: boolean;
  error?: { message?: string };
};

type Hook<Name extends keyof Events> = (
  $: Engine,
  input: Events[Name][0],
  next: Next<Events[Name][0], Events[Name][1]>,
) => Events[Name][1] | Promise<Events[Name][1]>;

/** The host skips a hook that throws, overruns or loses its worker, unless it has a `catch`. */
type Registered<Name extends keyof Events> = { catch(handler: Hook<Name>): void };

export interface On {
  <Name extends keyof Events>(event: Name, hook: Hook<Name>): Registered<Name>;
  <Name extends keyof Events>(event: Name, matcher: object, hook: Hook<Name>): Registered<Name>;
}
