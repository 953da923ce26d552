import { isRelayCommand, relayCommand } from "../daemon/relay.ts";
import type { Host } from "../hosts/host.ts";
import { isRecord } from "../text/text.ts";

/** The way in for one of a host's events. */
export const handlerFor = (host: Host, event: string): Record<string, unknown> => ({
  type: "command",
  command: relayCommand(host.name, event),
});

/** Only a handler that we would write ourselves is ours. One that merely mentions Tenterhook is the user's. */
export const isOwnHandler = (handler: unknown): boolean =>
  isRecord(handler) && typeof handler.command === "string" && isRelayCommand(handler.command);
