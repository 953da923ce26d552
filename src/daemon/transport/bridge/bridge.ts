import { bridgeHeartbeatMs, commandEvent } from "../../../hosts/claude/mod/protocol.ts";
import { dirsOf, type Env } from "../../../lib/dirs.ts";
import { stampOf } from "../../../lib/fs/files.ts";
import { logWritten } from "../../../lib/log.ts";
import { currentLink } from "../../../lib/self.ts";
import { answerHere } from "../../call.ts";
import { compileEagerly } from "../../compile-eagerly.ts";
import { readEndpoint } from "../../endpoint.ts";
import { type Connection, connectToDaemon } from "../socket/connection.ts";
import { readLines } from "../socket/lines.ts";

const idleMs = 5 * 60_000;

/**
 * Carries the events of one session's mod to the daemon, over connections that stay open. A mod can open no socket, and
 * its HTTP client would follow the session's proxy. Where the daemon is dead or frozen, this process answers, as any
 * hook's would. It then leaves, as it does when idle and after an upgrade, and the mod starts another when it needs one.
 */
export function runBridge(route: string, env: Env): void {
  compileEagerly();
  const dirs = dirsOf(env);
  const installed = stampOf(currentLink(dirs));
  const spare: Connection[] = [];
  let working = 0;
  let lastUsed = performance.now();
  let leaving = false;

  const leaveIfDue = async (): Promise<void> => {
    if (!leaving || working) return;
    await logWritten();
    process.stdout.write("", () => process.exit(0));
  };

  const respond = async (line: string): Promise<void> => {
    const [head = "", id, name] = line.match(/^(\d+) (\w+) /) ?? [];
    const request = { route, name, body: line.slice(head.length), env, dedupe: false };
    if (name === commandEvent) {
      const { runSlashCommand } = await import("./slash-command.ts");
      return void process.stdout.write(
        `${id} ${JSON.stringify(await runSlashCommand(JSON.parse(request.body), env))}\n`,
      );
    }
    const connection = spare.splice(0).findLast(({ open }) => open) ?? (await connectToDaemon(readEndpoint(dirs)));
    const text = await connection?.ask(request);
    if (connection && text !== undefined) {
      process.stdout.write(`${id} ${text}\n`);
      if (spare.length) connection.close();
      else spare.push(connection);
      return;
    }
    const answered = await answerHere(request);
    process.stdout.write(`${id} ${answered.text}\n`);
    leaving = true;
    await answered.watch?.();
  };

  const serve = async (line: string): Promise<void> => {
    // The mod sends an unanswered request again, to the next bridge.
    if (leaving && !working) return;
    working++;
    await respond(line);
    working--;
    lastUsed = performance.now();
    await leaveIfDue();
  };

  readLines(process.stdin, () => Number.POSITIVE_INFINITY, serve);
  process.stdin.on("end", () => {
    leaving = true;
    for (const connection of spare) connection.close();
    setTimeout(() => process.exit(0), working ? 2000 : 0);
  });
  setInterval(() => {
    if (working) process.stdout.write("\n");
    leaving ||= performance.now() - lastUsed > idleMs || stampOf(currentLink(dirs)) !== installed;
    void leaveIfDue();
  }, bridgeHeartbeatMs);
  process.stdout.on("error", () => process.exit(0)).write("\n");
}
