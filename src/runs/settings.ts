import { maxWaitMs } from "../features/approvals/limits.ts";
import { claude } from "../hosts/claude/index.ts";
import type { Subscription } from "../hosts/host.ts";
import { relayCommand } from "../hosts/own-entry.ts";
import { targetOf } from "../install/registration.ts";
import { handlersFor } from "../install/routes.ts";
import { subscriptionsOf } from "../install/subscriptions.ts";
import { isWindows } from "../lib/paths.ts";
import { isRecord } from "../lib/text/text.ts";
import type { Workspace } from "../sdk/feature.ts";

export type Settings = Record<string, unknown> & { hooks: Record<string, unknown> };

/** The usual entry lets a call pass where Tenterhook is not installed, as a teammate's machine needs. A run must not. */
const failClosed = `[ -r "\${XDG_DATA_HOME:-$HOME/.local/share}/tenterhook/relay.sh" ] || { echo 'Tenterhook was removed during this run.' >&2; exit 2; }; `;

const entryFor = (event: string): Record<string, unknown> => ({
  type: "command",
  command: `${event === "PreToolUse" ? failClosed : ""}export TENTERHOOK_RUN_ENTRY=1; ${relayCommand(claude.name, event)}`,
});

/** Windows has no relay. A runtime that is gone makes Node fail, which blocks the call. */
function nodeEntryFor(event: string, { dirs }: Workspace): Record<string, unknown> {
  const { args, ...handler } = handlersFor(claude, "user", "node", dirs)(event);
  return { ...handler, args: ["--import", "data:text/javascript,process.env.TENTERHOOK_RUN_ENTRY=1", args].flat() };
}

/** The timeout covers the longest wait that a config can ask for, since the config may change during the run. */
function withHolding(subscriptions: readonly Subscription[]): Subscription[] {
  const holding = (["PreToolUse", "PermissionRequest"] as const).map((event) => {
    const usual = subscriptions.find((other) => other.event === event)?.timeoutSeconds ?? 60;
    return { event, timeoutSeconds: usual + maxWaitMs / 1000 };
  });
  return [...subscriptions.filter(({ event }) => !holding.some((own) => own.event === event)), ...holding];
}

const recordOr = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});

/** The person's `--settings` with our entries added. These outrank the user's and the project's files. */
export async function settingsFor(
  run: string,
  workspace: Workspace,
  given: Record<string, unknown>,
): Promise<Settings> {
  const subscriptions = await subscriptionsOf(targetOf(claude, "project", workspace), workspace);
  const ours = claude.entries(
    withHolding(subscriptions),
    isWindows ? (event) => nodeEntryFor(event, workspace) : entryFor,
  );
  const hooks = { ...recordOr(given.hooks) };
  for (const [event, entries] of Object.entries(ours)) hooks[event] = [hooks[event] ?? [], entries].flat();
  return { ...given, disableAllHooks: false, env: { ...recordOr(given.env), TENTERHOOK_RUN: run }, hooks };
}
