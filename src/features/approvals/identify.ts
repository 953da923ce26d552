import { hostname, userInfo } from "node:os";
import { attempt } from "../../lib/errors.ts";
import { randomHex, sha256 } from "../../lib/hash.ts";
import { clip, firstLines, isRecord, oneLine, shellQuote } from "../../lib/text/text.ts";
import { type Call, summarise } from "../../sdk/call.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { maskForApproval } from "./mask.ts";
import { runOf } from "./parking.ts";
import type { CallDescription } from "./table.ts";
import { heldCommands } from "./why.ts";

/** Whoever is at this machine's terminal. */
export const localPerson = (): string => `${attempt(() => userInfo().username) ?? "someone"}@${hostname()}`;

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

/** A command of up to this length is shown whole everywhere. */
const shortCommand = 120;

/** The guard's reasons name the commands that it objects to. Those that this feature holds are named here. */
async function causeOf({ call, config, env }: CallContext): Promise<string | undefined> {
  if (call.kind !== "shell" || call.command.length <= shortCommand) return undefined;
  const commands = heldCommands(call, config, Boolean(runOf(env)));
  const texts = new Set(commands.map(({ program, args }) => [program, ...args].map(shellQuote).join(" ")));
  const shown = await Promise.all([...texts].slice(0, 5).map((text) => maskForApproval(text, 2000)));
  const lines = shown.map((text) => clip(oneLine(text), 200));
  return firstLines(lines, 5, texts.size).join("\n") || undefined;
}

export async function identify(context: CallContext, reason: string): Promise<CallDescription> {
  const { session, call, env, root } = context;
  const cause = await causeOf(context);
  const whole = shown(call);
  const hidden = cause && whole.length > 16_000 ? `\n[It is held for:]\n${cause}` : "";
  return {
    id: randomHex(6),
    call: call.id ?? "",
    facts: { cause },
    host: session.host,
    session: session.id,
    pid: session.pid ?? 0,
    run: runOf(env) ?? "",
    project: root,
    cwd: folderOf(context),
    fingerprint: fingerprintOf(context),
    summary: (await maskForApproval(whole, 16_000)) + hidden,
    reason: await maskForApproval(reason, 2000),
  };
}
