import { type Command, InvalidArgumentError } from "commander";
import { countArgument, describe, durationArgument, jsonOption } from "../command.ts";
import { print, progress } from "../output.ts";
import { databaseOption, type ListenOptions, untilStopped, warnIfExposed, withListenOptions } from "../server.ts";

interface Options extends ListenOptions {
  database?: string;
  retain?: number;
  rate?: number;
  schedules: boolean;
}

function rateArgument(text: string): number {
  if (!countArgument(text)) throw new InvalidArgumentError("Give at least 1.");
  return Number(text);
}

export default (command: Command): Command =>
  withListenOptions(
    describe(
      command,
      "Unattended runs",
      "Run the hub, and this user's schedules",
      "tenterhook serve",
      "tenterhook serve --database postgres://hub@db/hub --url https://hub.example.com",
    ),
    7421,
  )
    .addOption(databaseOption())
    .option("--retain <time>", "how long to keep what machines report (default: 90d)", durationArgument)
    .option("--rate <count>", "requests a second for each token (default: 100)", rateArgument)
    .option("--no-schedules", "run no schedules, as on every replica but one")
    .option(...jsonOption)
    .action(async (options: Options) => {
      const { startHub } = await import("../../server/serve.ts");
      const stopped = untilStopped();
      const { address, close } = await startHub({ ...options, env: process.env, log: progress });
      print(options.json ? JSON.stringify({ url: address }) : address);
      warnIfExposed(options);
      progress("The hub is up. `tenterhook token add NAME --role approver` gives a token for its page.");
      await stopped;
      await close();
    });
