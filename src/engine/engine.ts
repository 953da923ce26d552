import { resolve } from "node:path";
import type { EventName, HookEvent, ToolFields } from "../contract/events.ts";
import { events } from "../contract/table.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { readText, statOf } from "../lib/fs/files.ts";
import { memo } from "../lib/memo.ts";
import { buildEvent, type PartialEvent } from "../sdk/builders.ts";
import { dispatch, type EngineSession } from "./dispatch.ts";
import type { Message, ModelOptions } from "./handlers/job.ts";
import type { McpPool } from "./handlers/mcp.ts";
import { type LabelledReading, mergeAnswers } from "./merge.ts";
import { type PermissionContext, settleCall, settleRequest } from "./permission.ts";
import type { LateMessage, Result } from "./result.ts";
import { scratchFiles } from "./scratch.ts";
import { selectHooks } from "./select.ts";
import { type LoadedHook, type LoadOptions, loadSettings, type Settings } from "./settings.ts";
import { countStops } from "./stops.ts";
import type { Handler, McpServer } from "./types.ts";

export interface EngineOptions extends Partial<LoadOptions> {
  /** Settings that are loaded already. */
  settings?: Settings;
  /** Further hooks, in the form of the settings' `hooks`. These may be functions. */
  hooks?: { [E in EventName]?: { matcher?: string; hooks: Handler[] }[] };
  sessionId?: string;
  /** A person is at a terminal. By default the run is headless. */
  attended?: boolean;
  /** Whether a call needs no approval unless a hook or a rule says so. True by default. */
  preApproved?: boolean;
  /** Puts a permission prompt to the person. Without it, a call that needs one is blocked. */
  askPerson?(call: ToolFields, reason: string): Promise<boolean>;
  /** Called when a background hook has something for the model. Without it, `takeLate` gives these. */
  onLate?(message: LateMessage): void;
  model?: ModelOptions;
  /** Servers for `mcp_tool` hooks, beside those that the host is configured with. */
  mcpServers?: Record<string, McpServer>;
}

export interface FireOptions {
  signal?: AbortSignal;
  /** What a prompt hook on Stop judges. */
  conversation?: readonly Message[];
}

export interface Engine {
  settings: Settings;
  /** Runs an event through its hooks. Fields that are left out get the session's, or typical, values. */
  fire(event: PartialEvent, options?: FireOptions): Promise<Result>;
  /** What background hooks have said since the last call. */
  takeLate(): LateMessage[];
  /** Resolves when no hook is running. */
  settled(): Promise<void>;
  /** Ends the hooks that still run, and the connections to MCP servers. */
  close(): Promise<void>;
}

const takesEnvFile: EventName[] = ["Setup", "SessionStart", "CwdChanged", "FileChanged"];

const codeHooks = (hooks: EngineOptions["hooks"] = {}): LoadedHook[] =>
  Object.entries(hooks).flatMap(([event, groups]) =>
    groups.flatMap(({ matcher, hooks: handlers }, group) =>
      handlers.map((handler, index) => ({
        event: event as EventName,
        matcher,
        handler,
        path: ["hooks", event, group, "hooks", index],
        source: { scope: "code" as const, file: "(code)" },
      })),
    ),
  );

/** With a hook on a worktree event, the host leaves the work to it, and fails where the hook did not do it. */
function settleWorktree(event: HookEvent, result: Result): void {
  if (!events[event.hook_event_name].replacesHost || result.trace.every(({ status }) => status === "skipped")) return;
  if (event.hook_event_name === "WorktreeCreate") {
    result.worktreePath &&= resolve(event.cwd, result.worktreePath);
    result.blocked = !statOf(result.worktreePath ?? "")?.isDirectory();
    result.effects = [
      result.blocked ? "Creation fails: no hook named a folder that exists" : "The hook's folder is used",
    ];
  } else {
    result.blocked = result.trace.every(({ status, code }) => status === "skipped" || code !== 0);
    result.effects = [result.blocked ? "The removal is reported as failed" : "The host removes nothing itself"];
  }
}

/** One session of the host's side of the hook system. It runs a project's hooks without asking: trust is the caller's. */
export function createEngine(options: EngineOptions = {}): Engine {
  const { env: parentEnv = process.env, attended = false, preApproved = true, askPerson, model } = options;
  const projectDir = resolve(options.projectDir ?? ".");
  const settings = options.settings ?? loadSettings({ ...options, projectDir, env: parentEnv });
  const sessionId = options.sessionId ?? crypto.randomUUID();
  const hooks = [...settings.hooks, ...codeHooks(options.hooks)];
  const { home } = dirsOf(parentEnv);
  const sessionEnv: Env = {
    ...parentEnv,
    ...settings.env,
    CLAUDECODE: "1",
    CLAUDE_PID: String(process.pid),
    CLAUDE_PROJECT_DIR: projectDir,
    CLAUDE_CODE_ENTRYPOINT: attended ? "cli" : "sdk-cli",
    CLAUDE_CODE_SESSION_ATTENDED: attended ? "1" : "0",
  };
  const envs = memo<Env>();
  const stops = countStops(sessionEnv);
  const scratch = scratchFiles(parentEnv);
  const late: LateMessage[] = [];
  let pool: Promise<McpPool> | undefined;
  const session: EngineSession = {
    attended,
    running: new Map(),
    mcp: () => (pool ??= import("./handlers/mcp.ts").then(({ mcpPool }) => mcpPool(options.mcpServers))),
    onLate: ({ text, wakes }) => (options.onLate ?? late.push.bind(late))({ text: scratch.cap(text), wakes }),
  };
  const placesOf = ({ cwd }: HookEvent): PermissionContext["places"] => ({ cwd, projectDir, home });

  async function runHooks(
    event: HookEvent,
    { signal, conversation }: FireOptions,
  ): Promise<[Result, LabelledReading[]]> {
    const name = event.hook_event_name;
    const selected = await selectHooks(hooks, event, placesOf(event));
    for (const entry of selected) {
      if (name === "PermissionRequest" && event.permission_mode === "dontAsk")
        entry.skipped ??= "the host fires no PermissionRequest in dontAsk mode";
      const { hook, skipped } = entry;
      if (!skipped && hook.handler.once && hook.source.scope === "code") hook.off = 'it has "once", and has run';
    }
    const envFile =
      takesEnvFile.includes(name) && selected.some(({ skipped }) => !skipped) ? scratch.save("") : undefined;
    const { session_id: id, effort } = event;
    const env = envs(`${id} ${effort?.level}`, envFile ?? "", () => ({
      ...sessionEnv,
      CLAUDE_CODE_SESSION_ID: id,
      CLAUDE_EFFORT: effort?.level,
      CLAUDE_ENV_FILE: envFile,
    }));
    const { trace, said } = await dispatch(
      selected,
      { projectDir, env, settings, model, conversation },
      session,
      signal,
    );
    const result: Result = {
      event: name,
      blocked: false,
      endsTurn: false,
      effects: [],
      toModel: [],
      toModelLater: [],
      toUser: [],
      races: [],
      trace,
    };
    if (said.length) mergeAnswers(event, said, result, scratch.cap);
    if (envFile) result.envScript = readText(envFile) || undefined;
    return [result, said];
  }

  async function fire(partial: PartialEvent, fireOptions: FireOptions = {}): Promise<Result> {
    const stopping = partial.hook_event_name.endsWith("Stop") && { stop_hook_active: stops.isActive(partial.agent_id) };
    const event = buildEvent({ cwd: projectDir, session_id: sessionId, ...stopping, ...partial } as PartialEvent);
    const [result, said] = await runHooks(event, fireOptions);
    const gate: PermissionContext = {
      permissions: settings.permissions,
      places: placesOf(event),
      attended,
      preApproved,
      askPerson: event.permission_mode === "dontAsk" ? undefined : askPerson,
      fire: async (request) => (await runHooks(request, fireOptions))[0],
    };
    if (event.hook_event_name === "PreToolUse") await settleCall(event, said, result, gate);
    if (event.hook_event_name === "PermissionRequest") await settleRequest(event, result, gate);
    settleWorktree(event, result);
    stops.note(partial.agent_id, result);
    // With no further model call in this turn, what was meant for the model waits. A dropped prompt takes it along.
    if (result.endsTurn) {
      const unread = result.toModel.splice(0);
      if (result.verdict !== "block" || !event.hook_event_name.startsWith("UserPrompt"))
        result.toModelLater.push(...unread);
    }
    return result;
  }

  const settled = async (): Promise<void> => void (await Promise.all(session.running.values()));
  return {
    settings,
    fire,
    takeLate: () => late.splice(0),
    settled,
    async close() {
      for (const launched of session.running.keys()) launched.cancel();
      await settled();
      await (await pool)?.close();
      scratch.remove();
    },
  };
}
