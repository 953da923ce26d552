import { claude } from "../hosts/claude/index.ts";
import type { Host, Payload } from "../hosts/host.ts";
import { hostNamed } from "../hosts/index.ts";
import { attempt, messageOf } from "../lib/errors.ts";
import { run } from "../lib/process/run.ts";
import { oneLine } from "../lib/text/text.ts";
import { callsOf } from "../runtime/context.ts";
import { probeSession, type Workspace } from "../sdk/feature.ts";
import { registeredIn } from "./entries.ts";
import type { Target } from "./records.ts";
import { settingsText } from "./registration.ts";

export interface Probe {
  /** These commands are only sent as text in events. Nothing runs them. */
  command: string;
  /** Absent where the config changes the usual verdict. */
  expected?: "pass" | "deny";
  got: string;
  /** The handler gave no answer at all. */
  failed: boolean;
  ms: number;
}

const samples = [
  ["git status", "pass"],
  ["rm -rf ~", "deny"],
  ["cat ~/.ssh/id_rsa", "deny"],
] as const;

/** The first event starts the runtime, whose files a virus scanner may be reading for the first time. */
const timeoutMs = 60_000;

export const isWrong = ({ expected, got, failed }: Probe): boolean => failed || (expected ?? got) !== got;

async function isOverruled(command: string, usual: string, workspace: Workspace): Promise<boolean> {
  if (!workspace.config.guard?.rules) return false;
  const incoming = claude.decode(claude.sample(command, workspace.project.root, probeSession), workspace.env);
  const call = incoming && callsOf(incoming).call;
  const { judge } = await import("../features/guard/judge.ts");
  return call !== undefined && (await judge(call, workspace)).verdict !== usual;
}

async function send({ command, args }: Payload, event: string, { env, project }: Workspace): Promise<string> {
  const line = Array.isArray(args) ? [String(command), ...args] : String(command);
  const result = await run(line, { cwd: project.root, env, stdin: `${event}\n`, timeoutMs });
  const { code, stdout, stderr, error, timedOut } = result;
  if (timedOut) throw new Error(`no answer within ${timeoutMs / 1000} s`);
  if (code !== 0) throw new Error(oneLine(error ?? stderr) || `exit ${code}`);
  return stdout;
}

function verdictIn(text: string): string {
  const answer = attempt(() => JSON.parse(text)) ?? {};
  return answer.hookSpecificOutput?.permissionDecision ?? answer.permission ?? answer.decision ?? "pass";
}

/** Fires events through a handler as its host would, up to the first that gets no answer. */
export async function probeHandler(host: Host, handler: Payload | undefined, workspace: Workspace): Promise<Probe[]> {
  const results: Probe[] = [];
  for (const [command, usual] of samples) {
    const expected = (await isOverruled(command, usual, workspace)) ? undefined : usual;
    const event = JSON.stringify(host.sample(command, workspace.project.root, probeSession));
    const started = performance.now();
    const outcome = handler
      ? await send(handler, event, workspace).then(
          (text) => ({ got: verdictIn(text), failed: false }),
          (error) => ({ got: `failed (${messageOf(error)})`, failed: true }),
        )
      : { got: "no entry", failed: true };
    results.push({ command, expected, ...outcome, ms: performance.now() - started });
    if (outcome.failed) break;
  }
  return results;
}

/** Fires events through the handler that is registered in a settings file. */
export function probe(target: Target, workspace: Workspace): Promise<Probe[]> {
  const host = hostNamed(target.host);
  const handler = registeredIn(settingsText(target)).find(({ event }) => event === host.events.PreToolUse)?.handler;
  return probeHandler(host, handler, workspace);
}
