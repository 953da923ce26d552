import { userInfo } from "node:os";
import { findProject } from "../config/project.ts";
import { connectionInEnv } from "../features/hub/connection.ts";
import { flushToHub } from "../features/hub/flush.ts";
import { recordDecision } from "../features/log/table.ts";
import { registry } from "../features/tables.ts";
import { reportMachine } from "../install/machine.ts";
import { dirsOf } from "../lib/dirs.ts";
import { attempt, messageOf } from "../lib/errors.ts";
import { randomHex } from "../lib/hash.ts";
import { progress } from "./output.ts";

interface Action {
  command: "pause" | "resume" | "trust" | "allow" | "uninstall";
  verdict: "paused" | "resumed" | "trusted" | "revoked" | "allowed once" | "uninstalled";
  reason: string;
  summary?: string;
  cwd?: string;
}

/** Logs what a person did to the policy, and tells the hub. It never fails the command: a pause must work with a broken database. */
export async function auditAction({ command, verdict, reason, summary, cwd = process.cwd() }: Action): Promise<void> {
  const { env } = process;
  const dirs = dirsOf(env);
  // A hub that the environment names gets rows by their session.
  const session = connectionInEnv(env) ? `command-${randomHex(6)}` : "";
  const user = attempt(() => userInfo().username) ?? "a user";
  try {
    await recordDecision(dirs, {
      host: "",
      session,
      project: findProject(cwd).root,
      event: "Command",
      hook: command,
      verdict,
      summary: summary ?? `tenterhook ${command}`,
      reason: `${reason} By ${user}.`,
    });
  } catch (error) {
    progress(`This could not be logged: ${messageOf(error)}`);
  }
  const [unsent] = await Promise.all([
    flushToHub(dirs, env, registry, { session, patienceMs: 0 }),
    // The next event reports the machine again.
    reportMachine(env).catch(() => {}),
  ]);
  if (unsent) progress(`The hub has not been told yet: ${unsent}`);
}
