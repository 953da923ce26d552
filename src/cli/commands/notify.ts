import type { Command } from "commander";
import { destinationsOf } from "../../features/notify/channel.ts";
import { send } from "../../features/notify/deliver.ts";
import { Failure, messageOf } from "../../lib/errors.ts";
import { randomHex } from "../../lib/hash.ts";
import type { Check } from "../../sdk/feature.ts";
import { describe, jsonOption } from "../command.ts";
import { printChecks, printJson } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

async function tryChannels({ json }: { json?: boolean }): Promise<void> {
  const { config, env, policy } = await currentWorkspace();
  if (!config.notify?.length) {
    const untrusted = policy.inert ? " A project's channels wait for `tenterhook trust`." : "";
    throw new Failure(`No channel is set under "notify" in the config.${untrusted}`);
  }
  const { destinations, problems } = destinationsOf(config.notify, env);
  const message = {
    id: randomHex(12),
    kind: "done",
    title: "Tenterhook",
    body: "Notifications reach you here.",
  } as const;
  const tried = destinations.map((destination) =>
    send(destination, message).then(
      (): Check => ({ name: destination.label, status: "ok", message: "Sent." }),
      (error: unknown): Check => ({ name: destination.label, status: "error", message: messageOf(error) }),
    ),
  );
  const unusable = problems.map((problem): Check => ({ name: "config", status: "error", message: problem }));
  const checks = [...(await Promise.all(tried)), ...unusable];
  (json ? printJson : printChecks)(checks);
  if (checks.some(({ status }) => status !== "ok")) process.exitCode = 1;
}

export default (command: Command): Command =>
  describe(command, "Set up", "Send a test notification to every channel, now", "tenterhook notify")
    .option(...jsonOption)
    .action(tryChannels);
