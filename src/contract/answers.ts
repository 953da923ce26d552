import type { EventName } from "./events.ts";
import type { AnswerKindOf } from "./table.ts";

interface Reasoned {
  reason: string;
  /** The id of the rule behind the answer, for the log. */
  rule?: string;
  /** The reason quotes a file, so the log leaves it out. */
  unlogged?: boolean;
}

interface AnswerFields {
  deny: Reasoned;
  defer: Reasoned;
  ask: Reasoned;
  allow: Reasoned;
  block: Reasoned;
  endTurn: Reasoned;
  tellModel: { text: string };
  tellUser: { text: string };
  rewrite: { input: Record<string, unknown> };
  replaceOutput: { output: unknown };
  respond: { action: "accept" | "decline" | "cancel"; content?: Record<string, unknown> };
  display: { text: string };
  watchPaths: { paths: string[] };
  worktree: { path: string };
}

export type AnswerKind = keyof AnswerFields;
export type Answer<K extends AnswerKind = AnswerKind> = { [Kind in K]: { kind: Kind } & AnswerFields[Kind] }[K];

/** The answers that event `E` can give. */
export type AnswerTo<E extends EventName> = Answer<AnswerKindOf<E> & AnswerKind>;

/** Refuse a tool call. The model reads the reason, and the turn goes on. */
export const deny = (reason: string, rule?: string): Answer<"deny"> => ({ kind: "deny", reason, rule });

/** Have the person confirm a tool call. */
export const ask = (reason: string, rule?: string): Answer<"ask"> => ({ kind: "ask", reason, rule });

/** Skip the person's own permission prompt. To raise no objection, return nothing instead. */
export const allow = (reason: string, rule?: string): Answer<"allow"> => ({ kind: "allow", reason, rule });

/** Park a headless run at this call. A terminal ignores it, and runs the call. */
export const defer = (reason: string, rule?: string): Answer<"defer"> => ({ kind: "defer", reason, rule });

/** Refuse what a non-tool event announces (a stop, a prompt, a compaction), or object to a tool's result. */
export const block = (reason: string, rule?: string): Answer<"block"> => ({ kind: "block", reason, rule });

/** End the turn and tell the person why. Before a tool call, send a `deny` with it, or the call still runs. */
export const endTurn = (reason: string, rule?: string): Answer<"endTurn"> => ({ kind: "endTurn", reason, rule });

/** Add context that the model reads. */
export const tellModel = (text: string): Answer<"tellModel"> => ({ kind: "tellModel", text });

/** Show a message that only the person sees. */
export const tellUser = (text: string): Answer<"tellUser"> => ({ kind: "tellUser", text });

/** Replace a tool call's whole input. The new call is judged again. */
export const rewrite = (input: Record<string, unknown>): Answer<"rewrite"> => ({ kind: "rewrite", input });

/** Replace a tool's output. It must have that tool's own shape. */
export const replaceOutput = (output: unknown): Answer<"replaceOutput"> => ({ kind: "replaceOutput", output });

/** Answer an MCP server's question in the person's place. */
export const respond = (action: Answer<"respond">["action"], content?: Record<string, unknown>): Answer<"respond"> => ({
  kind: "respond",
  action,
  content,
});

/** Replace the text that the person sees. */
export const display = (text: string): Answer<"display"> => ({ kind: "display", text });

/** Have the host fire FileChanged for these files. */
export const watchPaths = (paths: string[]): Answer<"watchPaths"> => ({ kind: "watchPaths", paths });

/** Name the worktree that a WorktreeCreate hook made. */
export const worktree = (path: string): Answer<"worktree"> => ({ kind: "worktree", path });
