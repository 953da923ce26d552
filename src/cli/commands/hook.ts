import type { Command } from "commander";
import { runHook } from "../../daemon/hook-process.ts";
import { hostNamed } from "../../hosts/index.ts";
import { describe } from "../command.ts";

export default (command: Command): Command =>
  describe(command, "Plumbing", "Answer one hook event from stdin, as the host expects", "tenterhook hook < event.json")
    .option("--host <name>", "the host that sent the event", "claude")
    .option("--event <name>", "the event's name, where the payload has none")
    .action(({ host, event }: { host: string; event?: string }) => runHook({ host: hostNamed(host).name, event }));
