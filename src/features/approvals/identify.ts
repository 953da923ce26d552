import { sha256 } from "../../lib/hash.ts";
import { isRecord } from "../../lib/text/text.ts";
import { type Call, summarise } from "../../sdk/call.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { maskForApproval } from "./mask.ts";
import { runOf } from "./parking.ts";
import type { NewHeldCall } from "./table.ts";

export type CallContext = FeatureContext<"PreToolUse" | "PermissionRequest">;

const sortKeys = (_: string, value: unknown): unknown =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

const folderOf = ({ call, cwd }: CallContext): string => (call.kind === "shell" ? call.cwd : cwd);

/** The same only for the same tool and input, in the same session and folder. */
export function fingerprintOf(context: CallContext): string {
  const { session, call } = context;
  return sha256(JSON.stringify([session.host, session.id, folderOf(context), call.tool, call.input], sortKeys));
}

/** A tool's name alone would not tell the person what is sent, or to whom. */
const shown = (call: Call): string =>
  call.kind === "mcp" || call.kind === "other" ? `${call.tool} ${JSON.stringify(call.input)}` : summarise(call);

export async function identify(context: CallContext, reason: string): Promise<Omit<NewHeldCall, "waitMs" | "call">> {
  const { session, call, env, root } = context;
  return {
    host: session.host,
    session: session.id,
    pid: session.pid ?? 0,
    run: runOf(env) ?? "",
    project: root,
    cwd: folderOf(context),
    fingerprint: fingerprintOf(context),
    summary: await maskForApproval(shown(call), 16_000),
    reason: await maskForApproval(reason, 2000),
  };
}
