import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { checkHub } from "../../features/hub/check.ts";
import { hubAddress } from "../../features/hub/client.ts";
import { flushToHub } from "../../features/hub/flush.ts";
import { joinHub, leaveHub } from "../../features/hub/join.ts";
import { registry } from "../../features/tables.ts";
import { reportMachine } from "../../install/machine.ts";
import { registeredTargets } from "../../install/registration.ts";
import { type Dirs, dirsOf } from "../../lib/dirs.ts";
import { UsageError } from "../../lib/errors.ts";
import { logFailure } from "../../lib/log.ts";
import { describe, jsonOption } from "../command.ts";
import { print, printChecks, printJson, progress } from "../output.ts";
import { refuseAgent } from "../server.ts";
import { currentWorkspace } from "../workspace.ts";

const meanings = {
  machine: "Its sessions, decisions and results go there, and so do held calls, which only an approver can release.",
  approver: "`ps`, `approvals`, `approve`, `deny` and `inbox` now cover the hub.",
  observer: "`ps`, `approvals` and `inbox` now cover the hub.",
};

async function readToken(): Promise<string> {
  if (!process.stdin.isTTY) return text(process.stdin);
  const typed = await (await import("@clack/prompts")).password({ message: "The token", output: process.stderr });
  return typeof typed === "string" ? typed : "";
}

async function showState(dirs: Dirs, json = false): Promise<void> {
  await flushToHub(dirs, process.env, registry, { patienceMs: 0 });
  const checks = await checkHub(dirs, process.env, registry);
  if (json) printJson({ checks });
  else if (checks.length) printChecks(checks);
  else print("This machine is connected to no hub. Join one with `tenterhook connect URL`.");
  if (!checks.length || checks.some(({ status }) => status === "error")) process.exitCode = 1;
}

export default (command: Command): Command =>
  describe(
    command,
    "Unattended runs",
    "Join a hub, with the token on stdin",
    "tenterhook connect https://hub.example.com < token.txt",
    "tenterhook connect    # send what waits, and check the connection",
  )
    .argument("[url]", "the hub's address")
    .option("--leave", "forget the hub and its tokens")
    .option(...jsonOption)
    .action(async (url: string | undefined, { leave, json }: { leave?: boolean; json?: boolean }) => {
      const dirs = dirsOf(process.env);
      if (leave && url) throw new UsageError("Give an address to join or --leave, not both.");
      if (leave || url) await refuseAgent();
      if (leave) {
        const left = await leaveHub(dirs, registry);
        if (json) return printJson({ left: left ?? null });
        return print(left ? `Left ${left}. Calls are held on this machine again.` : "There was no hub to leave.");
      }
      if (!url) return showState(dirs, json);
      const joined = await joinHub(dirs, registry, hubAddress(url).href, (await readToken()).trim());
      await reportMachine(process.env).catch(logFailure(dirs, "hub"));
      if (joined.role === "machine" && !registeredTargets(await currentWorkspace({ quiet: true })).length)
        progress(
          "No host has Tenterhook's hooks here, so only `tenterhook run` will report. For your own sessions, run `tenterhook init`.",
        );
      if (json) printJson(joined);
      else print(`Connected to ${joined.url} as ${joined.name} (${joined.role}).\n${meanings[joined.role]}`);
    });
