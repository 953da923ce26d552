import type { Command } from "commander";
import { checkButtons } from "../../features/approvals/replies.ts";
import { destinationsOf } from "../../features/notify/channel.ts";
import { send } from "../../features/notify/deliver.ts";
import { codeOf, Failure, messageOf } from "../../lib/errors.ts";
import { randomHex } from "../../lib/hash.ts";
import { request } from "../../lib/http.ts";
import type { Check } from "../../sdk/feature.ts";
import { describe, jsonOption } from "../command.ts";
import { printChecks, printJson } from "../output.ts";
import { currentWorkspace } from "../workspace.ts";

/** Buttons lead to this address, so it must be a server of ours that can reach its database. */
async function checkLinks(url: string): Promise<Check> {
  const name = "links";
  const fault = await request(`${url.replace(/\/+$/, "")}/healthz`, { timeoutMs: 10_000 }).then(
    ({ status, body }) => (body === '{"ok":true}' ? "" : `it answered ${status}, and not as Tenterhook does`),
    (error: unknown) => messageOf(error) || codeOf(error),
  );
  if (!fault) return { name, status: "ok", message: `Buttons lead to ${url}, which answers.` };
  const fix = "Keep `tenterhook ui` or `tenterhook serve` running at approvals.url.";
  return { name, status: "error", message: `Buttons lead to ${url}, which cannot be used: ${fault}.`, fix };
}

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
  const sending = destinations.map((destination) =>
    send(destination, message).then(
      (): Check => ({ name: destination.label, status: "ok", message: "Sent." }),
      (error: unknown): Check => ({ name: destination.label, status: "error", message: messageOf(error) }),
    ),
  );
  // Before the tap: ntfy could take one that overlaps a request with a token for that user's, and let it through.
  const sent = await Promise.all(sending);
  const unusable = problems.map((problem): Check => ({ name: "config", status: "error", message: problem }));
  const url = config.approvals?.url;
  const wayBack = url ? [await checkLinks(url)] : await checkButtons(destinations, { tap: true });
  const checks = [...sent, ...wayBack, ...unusable];
  (json ? printJson : printChecks)(checks);
  if (checks.some(({ status }) => status !== "ok")) process.exitCode = 1;
}

export default (command: Command): Command =>
  describe(command, "Set up", "Send a test notification to every channel, and try its buttons", "tenterhook notify")
    .option(...jsonOption)
    .action(tryChannels);
